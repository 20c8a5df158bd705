"""A pydantic-ai agent, run as it is, with its model turns and its tool calls passing through the journal.

To go on, it is run again from its prompt, and the journal answers for each step that is already done.
"""

import base64
import inspect
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import pydantic_ai
from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    ToolFailed,
    ToolReturn,
    UsageLimits,
)
from pydantic_ai.capabilities import AbstractCapability, ReinjectSystemPrompt
from pydantic_ai.exceptions import ToolFailedError, ToolRetryError
from pydantic_ai.messages import ModelMessage, ModelResponse, RetryPromptPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models import CompletedStreamedResponse, Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, CombinedToolset, FunctionToolset
from pydantic_core import to_json

from pilothouse.llm.asking import ask_model
from pilothouse.llm.messages import from_plain
from pilothouse.runs.engine.arguments import check_arguments
from pilothouse.runs.engine.calls import Handling, TryAgain, approval_question
from pilothouse.runs.engine.models import ModelSource
from pilothouse.runs.engine.results import for_model
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.engine.turns import Turns
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.sandboxed.tools import sandbox_tools
from pilothouse.runs.tools.context import Asked, ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError, WithFiles

pydantic_ai.BANNER_ENABLED = False  # It would check online for a newer version.


class _Pausing(Exception):
    pass


class Driver:
    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        self._declared = segment.runs.declarations.agents[str(segment.journal.plan.declared_slug)]
        self._source = ModelSource(segment)
        self._history = from_plain(segment.messages[:-1])
        parts = segment.messages[-1]["parts"]
        self._prompt = [part["content"] if part["type"] == "text" else _binary(part) for part in parts]

    async def drive(self) -> str | None:
        segment, deps = self._segment, self._declared.deps
        if inspect.isroutine(deps):
            deps = await segment.runs.host.call(partial(deps, segment.tool_context("")))
        served = await sandbox_tools(segment.runs, segment.run.tenant_id, [], segment.journal.plan.sandbox_id)
        try:
            result = await self._declared.runner.run(
                self._prompt[0] if len(self._prompt) == 1 and isinstance(self._prompt[0], str) else self._prompt,
                message_history=self._history,
                deps=deps,
                model=self._source.model(with_tools=True),
                instructions=self._declared.action_prompt(segment.run.action_name),
                usage_limits=UsageLimits(request_limit=None),
                capabilities=[ReinjectSystemPrompt(), _Journaling(segment, {tool.name: tool for tool in served})],
                infer_name=False,
            )
        except _Pausing:
            return None
        if segment.calls.waiting:
            return None
        if isinstance(result.output, DeferredToolRequests):
            raise RunFailure("The agent called an external tool, which only its own app can run.", "external_tool")
        output = (
            result.output if isinstance(result.output, str) else to_json(result.output, serialize_unknown=True).decode()
        )
        if output != result.response.text:
            segment.recorder.say("assistant", segment.clean(output))
        return output


class _Journaling(AbstractCapability[Any]):
    def __init__(self, segment: Segment, served: dict[str, Tool]) -> None:
        """`served` are the tools of the run's sandbox."""
        self._segment, self._served = segment, served
        self._turns = Turns(segment)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any] | None:
        if not self._served:
            return None
        own = toolset.filtered(lambda _, definition: definition.name not in self._served)
        return CombinedToolset([own, FunctionToolset(list(map(_as_pydantic_tool, self._served.values())))])

    def get_wrapper_model(self, model: Model) -> Model:
        return _JournaledModel(model, self._segment, self._turns)

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        """Lets them through to `wrap_tool_execute`, which asks."""
        return DeferredToolResults(approvals={call.tool_call_id: True for call in requests.approvals})

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: Any, handler: Any
    ) -> Any:
        segment = self._segment
        # A call that no model turn made comes from inside another tool, and is part of that tool's step.
        if (step := segment.journal.calls.get(call.tool_call_id)) is None:
            return await handler(args)
        if segment.calls.waiting and tool_def.sequential:
            return None
        was_asked = any(question.prompt == approval_question(step) for question in step.questions)
        if was_asked and not step.ended and not ctx.tool_call_approved:
            raise ApprovalRequired  # It comes back here, with a context that says it is approved.

        async def invoke(context: ToolContext) -> Any:
            try:
                return _with_files(await handler(args))
            except ApprovalRequired:
                raise Asked("confirm", approval_question(step), None) from None
            except CallDeferred:
                return context.ask(f"What is the result of {step.name}?")
            except (ModelRetry, ToolRetryError) as error:
                raise TryAgain(str(error)) from None
            except (ToolFailed, ToolFailedError) as error:
                raise ToolError(str(error)) from None

        served = self._served.get(call.tool_name)
        read_only = served.read_only if served else bool(tool_def.annotations and tool_def.annotations.read_only)
        approvals = segment.journal.plan.approvals
        is_guarded = served.needs_approval(approvals) if served else call.tool_name in approvals
        handling = Handling(
            invoke=invoke,
            repeatable=read_only,
            read_only=read_only,
            approval=ctx.tool_call_approved or is_guarded,
            timeout_seconds=tool_def.timeout or segment.runs.platform.settings.tool_timeout.total_seconds(),
            server=served.server if served else None,
            is_the_apps=served is None,
        )
        ended = await segment.calls.settle(step, handling)
        if ended is None:
            return None  # No model reads this: the next turn pauses the run instead.
        if ended.error is not None:
            raise (ModelRetry if ended.reason == "retry" else ToolFailed)(ended.error)
        value = for_model(ended)
        return ToolReturn(value, content=list(map(_binary, ended.files))) if ended.files else value


class _JournaledModel(WrapperModel):
    def __init__(self, wrapped: Model, segment: Segment, turns: Turns) -> None:
        super().__init__(wrapped)
        self._segment, self._turns = segment, turns

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        if self._segment.calls.waiting:
            raise _Pausing
        if not self._segment.journal.turns:
            offered = [tool.name for tool in model_request_parameters.function_tools]
            self._segment.runs.declarations.check_approvals(self._segment.journal.plan.declared_slug, offered)
        # The agent refuses an unknown tool and bad arguments by itself, before any hook of ours.
        for part in messages[-1].parts:
            if call := self._segment.journal.calls.get(getattr(part, "tool_call_id", "")):
                if isinstance(part, RetryPromptPart):
                    self._segment.calls.fail(call, part.model_response(), "retry")
                elif isinstance(part, ToolReturnPart) and part.outcome != "success":
                    self._segment.calls.fail(call, part.model_response_str())
        ask = partial(ask_model, self.wrapped, messages, model_settings, model_request_parameters)
        return await self._turns.take(messages, model_request_parameters, ask)

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncIterator[StreamedResponse]:
        response = await self.request(messages, model_settings, model_request_parameters)
        yield CompletedStreamedResponse(response, model_request_parameters=model_request_parameters, replay_events=True)


def _as_pydantic_tool(tool: Tool) -> pydantic_ai.Tool[Any]:
    async def call(**arguments: Any) -> Any:
        return await tool.call(ToolContext.current(), check_arguments(tool, arguments))

    return pydantic_ai.Tool.from_schema(call, tool.name, tool.description, tool.parameters)


def _binary(part: dict[str, Any]) -> BinaryContent:
    return BinaryContent(base64.b64decode(part["content"]), media_type=part["mime_type"])


def _with_files(returned: Any) -> Any:
    if isinstance(returned, WithFiles):
        return returned
    if isinstance(returned, ToolReturn):
        extra = [returned.content] if isinstance(returned.content, str) else returned.content or []
        items = [returned.return_value, *extra]
    elif isinstance(returned, list) and any(isinstance(item, BinaryContent) for item in returned):
        items = returned
    else:
        items = [returned]
    values = [item for item in items if not isinstance(item, BinaryContent)]
    files = [(item.media_type, item.data) for item in items if isinstance(item, BinaryContent)]
    return WithFiles(values[0] if len(values) == 1 else values or "See the file.", files)
