"""The loop of an agent that is only configuration: ask the model, run the calls that it wants, and ask again."""

import asyncio

from pydantic_ai import ModelRequest, ModelResponse, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from pilothouse.llm.asking import Watcher, ask_model
from pilothouse.llm.messages import from_plain
from pilothouse.llm.models import model_settings, request_parameters
from pilothouse.runs.browsing.driving import Browsing
from pilothouse.runs.engine.arguments import check_arguments
from pilothouse.runs.engine.calls import CUT_OFF, Handling
from pilothouse.runs.engine.journal import Call, CallEnded, Plain
from pilothouse.runs.engine.models import ModelSource
from pilothouse.runs.engine.results import for_model
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.engine.toolkit import tools_of
from pilothouse.runs.engine.turns import Turns
from pilothouse.runs.errors import DROPPED
from pilothouse.runs.history import turn
from pilothouse.runs.loop import on_loop
from pilothouse.runs.tools.tool import Tool, ToolError

MOST_CALLS_IN_A_TURN = 64


class Driver:
    def __init__(self, segment: Segment) -> None:
        self._segment, self._plan = segment, segment.journal.plan
        self._source = ModelSource(segment)
        self._messages = from_plain(segment.messages, segment.run.instructions or None)
        self._tools: dict[str, Tool] = {}
        self._browser_turn, self._is_browser_waiting = asyncio.Lock(), False

    async def drive(self) -> str | None:
        segment, messages = self._segment, self._messages
        self._tools = await tools_of(segment.runs, segment.run.tenant_id, self._plan)
        if not segment.journal.turns:
            names = [tool.served_as or tool.name for tool in self._tools.values()]
            segment.runs.declarations.check_approvals(self._plan.declared_slug, [*names, *self._tools])
        offered = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in self._tools.values()
        ]
        parameters = request_parameters(offered, self._plan.response_format)
        model, settings = self._source.model(with_tools=bool(offered)), model_settings(self._plan.model_config)
        loop = segment.runs.host.loop() if self._source.is_the_hosts else asyncio.get_running_loop()

        async def ask(watcher: Watcher) -> ModelResponse:
            return await on_loop(loop, ask_model(model, messages, settings, parameters, watcher))

        if self._plan.browses:
            segment.browsing = Browsing(segment)
            await segment.browsing.begin()
        turns = Turns(segment)
        while True:
            notes = [turn("user", note.text) for note in segment.journal.notes if note.turn == turns.taken]
            messages += from_plain(notes, segment.run.instructions or None) if notes else []
            response = await turns.take(messages, parameters, ask)
            if not response.tool_calls:
                return response.text or ""
            if (outcomes := await self._settle_all(response.tool_calls)) is None:
                return None
            results = from_plain(_results(response.tool_calls, outcomes), segment.run.instructions or None)
            messages += [response, *(message for message in results if isinstance(message, ModelRequest))]

    async def _settle_all(self, parts: list[ToolCallPart]) -> list[CallEnded] | None:
        """Every call that can run does, before the run pauses for those that cannot."""
        last = {name for name, tool in self._tools.items() if tool.goes_last}
        ended: dict[int, CallEnded] = {}
        for is_last in False, True:
            due = {at: part for at, part in enumerate(parts) if (part.tool_name in last) is is_last}
            outcomes = await asyncio.gather(*map(self._settle, due.values(), due), return_exceptions=True)
            if raised := next((outcome for outcome in outcomes if isinstance(outcome, BaseException)), None):
                raise raised
            if None in outcomes:
                return None
            ended |= {at: each for at, each in zip(due, outcomes, strict=True) if isinstance(each, CallEnded)}
        return [ended[at] for at in range(len(parts))]

    async def _settle(self, part: ToolCallPart, position: int) -> CallEnded | None:
        segment, calls = self._segment, self._segment.calls
        call, tool = segment.journal.calls[part.tool_call_id], self._tools.get(part.tool_name)
        if call.ended:
            return call.ended
        # Before any other error, which would say that it was not run: its tool may have changed or gone since.
        if call.running and not (tool and (tool.repeatable or self._plan.script)):
            return calls.fail(call, CUT_OFF, "unknown")
        if position >= MOST_CALLS_IN_A_TURN:
            return calls.fail(call, f"A turn may make {MOST_CALLS_IN_A_TURN} calls. This one was not run.")
        if tool is None:
            return calls.fail(
                call, f"There is no tool named {call.name}. The tools are: {', '.join(self._tools) or 'none'}."
            )
        try:
            arguments = check_arguments(tool, call.arguments)
        except ToolError as error:
            return calls.fail(call, str(error))
        handling = Handling(
            invoke=lambda context: tool.call(context, arguments),
            repeatable=tool.repeatable,
            approval=tool.needs_approval(self._plan.approvals),
            timeout_seconds=tool.timeout_seconds or segment.runs.platform.settings.tool_timeout.total_seconds(),
            server=tool.server,
            read_only=tool.read_only,
            is_the_apps=tool.function is not None,
        )
        return await (self._in_browser if tool.uses_browser else calls.settle)(call, handling)

    async def _in_browser(self, call: Call, handling: Handling) -> CallEnded | None:
        """Each builds on the one before, so none goes ahead of one that waits, or after a person has had the page."""
        async with self._browser_turn:
            if self._segment.journal.is_latest_turn_outdated:
                return self._segment.calls.fail(call, DROPPED, "declined")
            if self._is_browser_waiting:
                return None
            ended = await self._segment.calls.settle(call, handling)
            self._is_browser_waiting = ended is None
            return ended


def _results(parts: list[ToolCallPart], outcomes: list[CallEnded]) -> list[Plain]:
    responses = [
        {"type": "tool_call_response", "id": part.tool_call_id, "name": part.tool_name, "response": for_model(outcome)}
        for part, outcome in zip(parts, outcomes, strict=True)
    ]
    files = [file for outcome in outcomes for file in outcome.files]
    return [{"role": "tool", "parts": responses}, *([{"role": "user", "parts": files}] if files else [])]
