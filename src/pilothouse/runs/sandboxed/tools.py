"""A sandbox's tools as the agent loop sees them. Each takes the place of the agent's own of that name."""

import asyncio
from base64 import b64decode
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from pilothouse.access.actors import is_plain_data
from pilothouse.agents.configuration import choice_of
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.loop import on_loop
from pilothouse.runs.mcp.naming import offered_name, split_name
from pilothouse.runs.mcp.schemas import ServedTool
from pilothouse.runs.sandboxed.choosing import replaced_by
from pilothouse.runs.sandboxed.protocol import META, CallContext, CallOutcome, ToolMarks
from pilothouse.runs.tools.context import Asked, ToolContext
from pilothouse.runs.tools.tool import ErrorWithResult, Tool, ToolError, WithFiles
from pilothouse.sandboxes.models import KEY_PREFIX

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


async def sandbox_tools(
    runs: "Runs", tenant_id: str, entries: Sequence[str | dict[str, Any]], sandbox_id: str | None
) -> list[Tool]:
    """Of the sandboxes among an agent's MCP servers, and of the one chosen for this run, which goes before them."""
    saved = {key: chosen for key, chosen in map(choice_of, entries) if key.startswith(KEY_PREFIX) and chosen != []}
    choices = {key.removeprefix(KEY_PREFIX): chosen for key, chosen in saved.items()}
    if sandbox_id:
        replaced = await asyncio.to_thread(replaced_by, runs.platform, tenant_id, sandbox_id, choices) if saved else []
        narrowed = [choices.pop(id) for id in replaced]
        choices.pop(sandbox_id, None)
        choices[sandbox_id] = narrowed[0] if narrowed else None
    tools: dict[str, Tool] = {}
    for id, chosen in choices.items():
        for served in await on_loop(runs.loop.loop, runs.runtimes.list_tools(tenant_id, id)):
            if chosen is None or served.name in chosen:
                tools[served.name] = _tool(runs, id, served)
    return list(tools.values())


def gives_way(name: str, served: Collection[str]) -> bool:
    """Also where another server's tool is offered under a longer name."""
    return name in served or split_name(name)[1] in served


def in_place_of(own: Sequence[Tool], served: Sequence[Tool]) -> list[Tool]:
    """A tool that needed approval needs it in a sandbox too."""
    names, guarded = {tool.name for tool in served}, [tool.name for tool in own if tool.approval]
    return [
        *(tool for tool in own if not gives_way(tool.name, names)),
        *(replace(tool, approval=True) if any(gives_way(n, [tool.name]) for n in guarded) else tool for tool in served),
    ]


def marks_of(tool: ServedTool) -> ToolMarks:
    with suppress(ValidationError):
        return ToolMarks.model_validate(tool.meta.get(META, {}))
    return ToolMarks()


def _tool(runs: "Runs", sandbox_id: str, served: ServedTool) -> Tool:
    marks = marks_of(served)
    return Tool(
        name=offered_name("sandbox", served.name, clashes=False),
        description=served.description,
        parameters=served.parameters,
        call=partial(_call_function if marks.function else _call, runs, sandbox_id, served.name),
        read_only=served.read_only,
        approval=marks.approval,
        timeout_seconds=marks.timeout_seconds,
        server=KEY_PREFIX + sandbox_id,
        served_as=served.name,
    )


async def _call(
    runs: "Runs",
    sandbox_id: str,
    name: str,
    ctx: ToolContext,
    arguments: dict[str, Any],
    context: CallContext | None = None,
) -> Any:
    try:
        return await on_loop(runs.loop.loop, runs.runtimes.call(ctx.tenant_id, sandbox_id, name, arguments, context))
    except RunFailure as failure:
        raise ToolError(f"This call did not run. {failure.message}") from None


async def _call_function(runs: "Runs", sandbox_id: str, name: str, ctx: ToolContext, arguments: dict[str, Any]) -> Any:
    """It may ask a person, as it would in this process."""
    execution = runs.dispatcher.executions[ctx.run.id]
    context = CallContext(
        actor_id=execution.run.actor_id,
        actor=execution.actor if is_plain_data(execution.actor) else None,
        run=asdict(ctx.run),
        call_id=ctx.call_id,
        idempotency_key=ctx.idempotency_key,
        answers=ctx.unused_answers,
    )
    outcome = CallOutcome.model_validate(await _call(runs, sandbox_id, name, ctx, arguments, context))
    if asked := outcome.asked:
        raise Asked(asked.kind, asked.prompt, asked.options)
    if outcome.error is not None:
        raise ErrorWithResult(outcome.error, outcome.value) if outcome.value else ToolError(outcome.error)
    return WithFiles(outcome.value, [(media_type, b64decode(data)) for media_type, data in outcome.files])
