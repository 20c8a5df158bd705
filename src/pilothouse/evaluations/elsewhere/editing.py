"""Reading, saving, removing and testing an agent's target."""

import asyncio

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent, locked_agents
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.elsewhere.models import SavedTarget
from pilothouse.evaluations.elsewhere.replaying import replay_target
from pilothouse.evaluations.elsewhere.schemas import AgentTarget, NewTarget, TargetQuestion, TargetTest
from pilothouse.evaluations.elsewhere.targets import Target, declared_function, name_of, saved_target, target_of
from pilothouse.evaluations.feature import Evaluations
from pilothouse.runs.mcp import target as sealed
from pilothouse.scoring.results import Candidate
from pilothouse.scoring.scenarios import Scenario


def get_target(evaluations: Evaluations, caller: Caller, agent_id: str) -> AgentTarget | None:
    caller.require_any_scope("traces:read", "runs:read")
    with evaluations.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        if agent.status == "observed" and (function := declared_function(evaluations, agent)):
            return AgentTarget(kind="function", function=name_of(function))
        saved = saved_target(session, agent)
        return _view_of(saved) if saved else None


def save_target(evaluations: Evaluations, caller: Caller, agent_id: str, new: NewTarget) -> AgentTarget:
    caller.require("manage_settings")
    platform = evaluations.platform
    scrubber = platform.vault.scrubber(caller.tenant_id)
    with locked_agents(platform.database, caller.tenant_id) as session:
        agent = _changeable(evaluations, session, agent_id)
        saved = saved_target(session, agent)
        old = sealed.load_target(platform.vault, session, saved) if saved else sealed.Target()
        saved = saved or SavedTarget(agent_id=agent.id)
        # A form sends back the masked address that it was given.
        url = old.url if old.url and new.url == saved.url else sealed.unmasked(new.url)
        whole = sealed.Target(url, values=sealed.values_for(url, old, new.headers))
        saved.url, saved.header_names = whole.masked_url(scrubber) or "", sorted(whole.values)
        sealed.save_target(platform.vault, session, saved, whole)
        session.add(saved)
        platform.events.publish(caller.tenant_id, "agent", agent.id, agent.status, session=session)
        return _view_of(saved)


def remove_target(evaluations: Evaluations, caller: Caller, agent_id: str) -> None:
    caller.require("manage_settings")
    platform = evaluations.platform
    with locked_agents(platform.database, caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        if saved := saved_target(session, agent):
            sealed.forget_target(platform.vault, session, saved)
            session.delete(saved)
            platform.events.publish(caller.tenant_id, "agent", agent.id, agent.status, session=session)
        elif declared_function(evaluations, agent):
            raise _declared()


async def try_target(evaluations: Evaluations, caller: Caller, agent_id: str, question: TargetQuestion) -> TargetTest:
    """One real replay, which is not scored."""
    agent, target = await asyncio.to_thread(_permitted_target, evaluations, caller, agent_id)
    model = question.model or agent.model
    candidate = Candidate(label=model, provider=agent.provider, model=model)
    scenario = Scenario(key="test", prompt=question.prompt)
    replay = await evaluations.runs.loop.run(
        replay_target(evaluations, caller.tenant_id, target, scenario, candidate, {})
    )
    return TargetTest(
        ok=replay.error is None,
        error=replay.error,
        output=replay.answer,
        latency_ms=replay.duration_ms,
        traced=not replay.metadata.get("untraced"),
        tools_called=[call.name for call in replay.tool_calls],
        model=replay.metadata.get("answered_by"),
        trace_id=replay.trace_id,
    )


def _permitted_target(evaluations: Evaluations, caller: Caller, agent_id: str) -> tuple[Agent, Target]:
    caller.require_scope("evals:write")
    with evaluations.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        target = target_of(evaluations, session, agent)
    require_execution(evaluations.platform.settings, caller, agent, scope="evals:write")
    if target is None:
        raise Invalid("This agent has no target. Save one first.", code="no_target")
    caller.record_usage("execution")
    return agent, target


def _changeable(evaluations: Evaluations, session: Session, agent_id: str) -> Agent:
    agent = find_agent(session, agent_id)
    if agent.status != "observed":
        raise Invalid("The console runs this agent itself. Only one that was seen in traces takes a target.")
    if declared_function(evaluations, agent):
        raise _declared()
    return agent


def _declared() -> Invalid:
    return Invalid("This agent's target is declared in code, with add_target. Change it there.", code="declared_target")


def _view_of(saved: SavedTarget) -> AgentTarget:
    return AgentTarget(kind="http", url=saved.url, header_names=saved.header_names)
