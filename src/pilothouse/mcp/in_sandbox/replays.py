"""Replays a turn of the outer console's scenario on this checkout's own agent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec
from anyio import to_thread
from pydantic import BaseModel
from sqlalchemy import select

from pilothouse.access.execution import require_execution
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent_by_name
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.evaluations.running.estimates import lacking_credentials
from pilothouse.evaluations.running.tools import offered_tools
from pilothouse.mcp.agent_tools import SCOPE
from pilothouse.mcp.in_sandbox.acting import actor_for
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.results import Json, tool_result
from pilothouse.runs.ending import cancel_run, find_run
from pilothouse.runs.engine.journal import Script
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.models import UNFINISHED, Message, Run
from pilothouse.runs.sandboxed import protocol
from pilothouse.runs.sandboxed.protocol import AgentTool, DescribedAgent, OfReplay, ReplayOutcome, ReplayRequest, Said
from pilothouse.runs.starting import Replayed, begin_replay
from pilothouse.runs.waiting import POLL_SECONDS, until_settled
from pilothouse.scoring.results import Candidate


async def answer(call: Call, name: str, arguments: Json) -> Json | None:
    """None if no tool has this name."""
    if name not in _TOOLS or not call.is_in_sandbox:
        return None
    call.caller.require_scope(SCOPE)
    shape, perform = _TOOLS[name]
    return tool_result((await perform(call, shape.model_validate(arguments))).model_dump(mode="json"), "")


def _agent(call: Call, slug: str) -> Agent:
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        return find_agent_by_name(session, slug)


def _describe(call: Call, asked: protocol.AgentQuery) -> DescribedAgent:
    runs, agent = call.evaluations.runs, _agent(call, asked.slug)
    tools, lacking = None, []
    if agent.declared_as != "callable":
        try:
            tools = [AgentTool(**tool._asdict()) for tool in offered_tools(runs, agent)]
        except RunFailure as failure:
            raise Invalid(failure.message, code=failure.code) from None
        pairs = asked.candidates or [(agent.provider, agent.model)]
        candidates = [Candidate(label=model, provider=provider, model=model) for provider, model in pairs]
        lacking = [each.provider for each in lacking_credentials(call.evaluations, agent, candidates)]
    return DescribedAgent(
        slug=agent.slug,
        provider=agent.provider,
        model=agent.model,
        instructions=agent.instructions or "",
        max_seconds=agent.limits.get("max_seconds") or runs.platform.settings.run_max_time.total_seconds(),
        tools=tools,
        lacking_providers=list(dict.fromkeys(lacking)),
    )


async def _replay(call: Call, asked: ReplayRequest) -> ReplayOutcome:
    await to_thread.run_sync(_begin, call, asked)
    while True:
        await until_settled(call.evaluations.runs, call.caller.tenant_id, asked.run_id)
        if outcome := await to_thread.run_sync(_outcome, call, asked.run_id):
            return outcome
        await asyncio.sleep(POLL_SECONDS)


def _begin(call: Call, asked: ReplayRequest) -> None:
    runs, agent = call.evaluations.runs, _agent(call, asked.slug)
    require_execution(runs.platform.settings, call.caller, agent)
    with runs.platform.database.read(call.caller.tenant_id) as session:
        if session.scalar(select(Run.id).where(Run.id == asked.run_id)):
            return
    script = msgspec.convert(asked.script, Script)
    script.is_direct, script.is_in_sandbox = False, True
    ids = (asked.run_id, asked.conversation_id, asked.provider, asked.model)
    replayed = Replayed(*ids, asked.history, asked.prompt, script, *actor_for(call, asked), trace_id=asked.trace_id)
    begin_replay(runs, call.caller, agent, replayed)


def _outcome(call: Call, run_id: str) -> ReplayOutcome | None:
    """None until it has ended."""
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        if (run := find_run(session, run_id)).status in UNFINISHED:
            return None
        own = select(Message).where(Message.run_id == run_id, Message.role != "user").order_by(Message.id)
        messages = [Said.model_validate(message, from_attributes=True) for message in session.scalars(own)]
        generations, parents = list[dict[str, Any]](), [run_id]
        while called := session.scalars(select(Run).where(Run.parent_run_id.in_(parents))).all():
            generations += [generation for each in called for generation in each.generations]
            parents = [each.id for each in called]
    return ReplayOutcome.model_validate({**vars(run), "messages": messages, "called_generations": generations})


def _cancel(call: Call, asked: OfReplay) -> OfReplay:
    with suppress(NotFound):
        cancel_run(call.evaluations.runs, call.caller, asked.run_id)
    return asked


_TOOLS: dict[str, tuple[type[BaseModel], Callable[[Call, Any], Awaitable[BaseModel]]]] = {
    protocol.DESCRIBE: (protocol.AgentQuery, lambda call, asked: to_thread.run_sync(_describe, call, asked)),
    protocol.REPLAY: (ReplayRequest, _replay),
    protocol.CANCEL: (OfReplay, lambda call, asked: to_thread.run_sync(_cancel, call, asked)),
}
