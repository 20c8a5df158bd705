"""The three ways to replay a scenario: by the host's adapter, through a target, or as the agent's own runs."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.agents.records import find_agent
from pilothouse.agents.releases import find_versions
from pilothouse.agents.versions import VERSIONED
from pilothouse.evaluations.elsewhere.replaying import replay_target
from pilothouse.evaluations.elsewhere.targets import target_of
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.running.against import checkouts_agent, stand_in_for
from pilothouse.evaluations.running.planning import adapter_for
from pilothouse.evaluations.running.replays import Attempt, DurableReplays
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.engine.actor import NOT_AT_HAND, restore_actor
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.feature import Runs
from pilothouse.runs.tools.context import LOST_ACTOR
from pilothouse.scoring.results import Replay
from pilothouse.scoring.scenarios import Turn
from pilothouse.scoring.targets import call_target

Replayer = Callable[[Attempt], Awaitable[Replay]]


def pinned_agent(session: Session, evaluation: Evaluation, run: EvaluationRun) -> Agent:
    """As it was when the run began. It belongs to no session, and is never saved."""
    agent = find_agent(session, evaluation.agent_id)
    session.expunge(agent)
    if agent.status != "observed" and run.agent_version not in (None, agent.version_number):
        version = (AgentVersion.agent_id == agent.id, AgentVersion.number == run.agent_version)
        snapshot = session.execute(select(AgentVersion.snapshot).where(*version)).scalar_one()
        for name, value in {name: snapshot[name] for name in VERSIONED}.items():
            setattr(agent, name, value)
        agent.version_number = run.agent_version or 0
    elif release := find_versions(session, [(agent.id, run.agent_version)]).get((agent.id, run.agent_version)):
        # An observed agent's record keeps the instructions of the first release that was seen.
        agent.instructions = release.snapshot["instructions"] or agent.instructions
    return agent


def replayer_for(
    evaluations: Evaluations, evaluation: Evaluation, run: EvaluationRun, agent: Agent, actor: Any
) -> Replayer:
    """`actor` is at hand only in the process that started the run. It blocks."""
    runs, platform, tenant_id = evaluations.runs, evaluations.platform, run.tenant_id
    caller = Caller(platform.policy, tenant_id, label=run.actor_name)
    terms = Terms.model_validate(run.terms)
    if run.sandbox_id and terms.direct:
        stand_in_for(checkouts_agent(runs, agent, run.sandbox_id, terms.candidates), agent)
    elif run.sandbox_id:
        runs.loop.wait_for(runs.runtimes.list_tools(tenant_id, run.sandbox_id))  # It may have stopped since.
    elif adapter := adapter_for(evaluations, evaluation):
        return _metered(evaluations, caller, partial(_by_adapter, runs, adapter))
    elif agent.status == "observed":
        with platform.database.read(tenant_id) as session:
            target = target_of(evaluations, session, agent)
        if target is None:
            raise RunFailure("The agent no longer has a target. Give it one, and run again.", "no_target")
        return _metered(
            evaluations, caller, lambda attempt: replay_target(evaluations, tenant_id, target, *attempt[1:])
        )
    is_resumed = actor is NOT_AT_HAND
    if is_resumed:
        kept = run.sealed_actor and platform.vault.unseal(run.sealed_actor, run.id.encode())
        actor = restore_actor(runs, tenant_id, run.actor_id, msgspec.json.decode(kept) if kept else LOST_ACTOR)
    return DurableReplays(runs, caller, agent, run.id, terms, actor, run.actor_id, is_resumed, run.sandbox_id).replay


async def _by_adapter(runs: Runs, adapter: Callable[..., Any], attempt: Attempt) -> Replay:
    async def call(_prompt: str) -> Any:
        async with asyncio.timeout(runs.platform.settings.run_max_time.total_seconds()):
            return await runs.host.call(partial(adapter, attempt.scenario, attempt.candidate))

    return await call_target(call, [Turn(role="user", content=attempt.scenario.prompt)], None)


def _metered(evaluations: Evaluations, caller: Caller, replay: Replayer) -> Replayer:
    def count() -> None:
        caller.check_quota("execution")
        caller.record_usage("execution")

    async def metered(attempt: Attempt) -> Replay:
        await evaluations.runs.in_worker(count)
        return await replay(attempt)

    return metered
