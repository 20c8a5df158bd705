"""The runs that a person and an evaluation ask for: what each may have, and what it is made of."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.runs.attachments import Upload
from pilothouse.runs.browsing.borrowing import planned_browser
from pilothouse.runs.engine.journal import Plain, Script
from pilothouse.runs.history import turns_of
from pilothouse.runs.models import Conversation, Run
from pilothouse.runs.opening import Opening, open_run
from pilothouse.runs.sandboxed.choosing import ready_sandbox, refusal
from pilothouse.runs.schemas import NewRun

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


def start_run(runs: "Runs", caller: Caller, agent_id: str, new: NewRun, uploads: Sequence[Upload] = ()) -> Run:
    caller.require_scope("workflows:run")
    platform, context_id = runs.platform, new.context_id or new.params.context_id
    with platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        pinned_action = _pinned_action(session, agent, context_id) if context_id else None
        history = turns_of(session, context_id) if context_id else []
    require_execution(platform.settings, caller, agent)
    runs.dispatcher.require_room()
    if agent.status == "observed":
        raise Invalid("This agent runs elsewhere, and was only seen in traces. Duplicate it to get one that runs here.")
    if not new.prompt.strip() and not uploads:
        raise Invalid("The prompt is blank. Write a message or attach a file.")
    sandbox_id = _chosen_sandbox(runs, agent, new)
    opening = Opening(
        prompt=new.prompt,
        uploads=uploads,
        history=history,
        action_name=new.action_name or pinned_action,
        params=new.params.model_dump(exclude_none=True),
        conversation_id=context_id or None,
        provider=new.params.provider_override,
        model=new.params.model_override,
        actor=caller.actor,
        actor_id=caller.actor_id,
        actor_name=caller.label,
        sandbox_id=sandbox_id,
        browser=planned_browser(runs, agent, sandbox_id),
    )
    run = open_run(runs, caller.tenant_id, agent, opening)
    caller.record_usage("execution")
    return run


class Replayed(NamedTuple):
    """One turn of a scenario. The first has the id of their conversation."""

    run_id: str
    conversation_id: str
    provider: str
    model: str
    history: list[Plain]
    prompt: str
    script: Script
    actor: Any
    actor_id: str | None
    sandbox_id: str | None = None
    # In a sandbox, that of the outer console's run.
    trace_id: str | None = None
    # True needs the sandbox's browser, and False goes without. Its copy opens at the path, if there is one.
    browser: bool | None = None
    start_url: str | None = None


def begin_replay(runs: "Runs", caller: Caller, agent: Agent, replayed: Replayed) -> None:
    """The evaluation has checked that the caller may. `agent` is the version that it is pinned to."""
    opening = Opening(
        prompt=replayed.prompt,
        history=replayed.history,
        run_id=replayed.run_id,
        trace_id=replayed.trace_id,
        conversation_id=replayed.conversation_id,
        source="evaluation",
        provider=replayed.provider,
        model=replayed.model,
        actor=replayed.actor,
        actor_id=replayed.actor_id,
        actor_name=caller.label,
        sandbox_id=replayed.sandbox_id,
        script=replayed.script,
    )
    if not replayed.script.is_direct and replayed.browser is not False:
        opening.browser = planned_browser(
            runs, agent, replayed.sandbox_id, replayed.start_url, is_needed=bool(replayed.browser)
        )
    open_run(runs, caller.tenant_id, agent, opening)
    caller.record_usage("execution")


def _pinned_action(session: Session, agent: Agent, context_id: str) -> str:
    own = select(Conversation.action_name).where(
        Conversation.id == context_id, Conversation.agent_id == agent.id, Conversation.replay_of.is_(None)
    )
    if (action_name := session.scalar(own)) is None:
        raise NotFound("This agent has no such conversation. Leave context_id out, or start a new conversation.")
    return action_name


def _chosen_sandbox(runs: "Runs", agent: Agent, new: NewRun) -> str | None:
    if not new.sandbox_id:
        return None
    sandbox = ready_sandbox(runs.platform, agent.tenant_id, new.sandbox_id)
    if agent.declared_as == "callable":
        raise refusal(f"{agent.name} is a plain function, so it cannot be given a sandbox's tools.")
    return sandbox.id
