"""The app's function tools, for a run of the outer console. That run sees to approvals, questions and time limits."""

import asyncio
import logging
import traceback
from dataclasses import replace
from typing import Any

from anyio import to_thread

from pilothouse.mcp.in_sandbox.acting import actor_for
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.record_tools import NO_RUN, SCOPE
from pilothouse.mcp.results import Json, tool_result
from pilothouse.runs.engine.arguments import check_arguments
from pilothouse.runs.engine.results import bounded_result
from pilothouse.runs.loop import on_loop
from pilothouse.runs.sandboxed.protocol import META, CallContext, CallOutcome, Question, ToolMarks
from pilothouse.runs.tools.context import Asked, ToolContext, current_context
from pilothouse.runs.tools.tool import ErrorWithResult, Tool, ToolError

logger = logging.getLogger(__name__)


def served(call: Call) -> dict[str, Tool]:
    tools = call.evaluations.runs.declarations.tools.copy() if call.is_in_sandbox else {}
    return {name: tool for name, tool in tools.items() if not tool.model}


def listed(call: Call) -> list[Json]:
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": tool.parameters,
            "annotations": {"readOnlyHint": tool.read_only},
            "_meta": {META: dict(_marks(tool))},
        }
        for name, tool in served(call).items()
        if call.caller.has_scope(SCOPE)
    ]


def _marks(tool: Tool) -> ToolMarks:
    return ToolMarks(function=True, approval=tool.approval, timeout_seconds=tool.timeout_seconds)


async def run(call: Call, tool: Tool, arguments: Json, meta: Any) -> Json:
    call.caller.require_scope(SCOPE)
    context = await to_thread.run_sync(_context, call, CallContext.model_validate(meta or {}))
    outcome = await on_loop(call.evaluations.runs.loop.loop, _outcome(call, tool, context, arguments))
    return tool_result(outcome.model_dump(mode="json"))


def _context(call: Call, given: CallContext) -> ToolContext:
    return ToolContext(
        run=replace(NO_RUN, **{name: value for name, value in given.run.items() if hasattr(NO_RUN, name)}),
        tenant_id=call.caller.tenant_id,
        actor=actor_for(call, given)[0],
        call_id=given.call_id,
        idempotency_key=given.idempotency_key,
        answers=given.answers,
    )


async def _outcome(call: Call, tool: Tool, context: ToolContext, arguments: Json) -> CallOutcome:
    current_context.set(context)
    try:
        returned = await tool.call(context, await asyncio.to_thread(check_arguments, tool, arguments))
        value, files = await asyncio.to_thread(bounded_result, returned, str)
    except Asked as asked:
        return CallOutcome(asked=Question(kind=asked.kind, prompt=asked.prompt, options=asked.options))
    except ToolError as error:
        return CallOutcome(error=str(error), value=error.result if isinstance(error, ErrorWithResult) else None)
    except Exception as error:
        trouble = call.evaluations.platform.vault.common_scrubber.scrub(traceback.format_exc())
        logger.warning("The tool %s raised.\n%s", tool.name, trouble)
        return CallOutcome(error=f"{type(error).__name__}: {error}")
    return CallOutcome(value=value, files=[(file["mime_type"], file["content"]) for file in files])
