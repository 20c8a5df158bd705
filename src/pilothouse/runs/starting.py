"""Makes a run. The process that takes the request starts on it at once, if it has the run's tools."""

import time
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from pilothouse.access.actors import is_plain_data
from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.actions import compose
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent
from pilothouse.core.database import new_id, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.outages import CommitInDoubt
from pilothouse.runs.attachments import File, Upload, blob_key, read_uploads
from pilothouse.runs.browsing.borrowing import planned_browser
from pilothouse.runs.engine import writes
from pilothouse.runs.engine.journal import Journal, Plain, Plan, Script, seal_page
from pilothouse.runs.history import turn, turns_of
from pilothouse.runs.models import Conversation, Run
from pilothouse.runs.sandboxed.choosing import ready_sandbox, refusal
from pilothouse.runs.schemas import NewRun

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


class Called(NamedTuple):
    """Of a run that another run starts."""

    run_id: str
    parent: Run
    callers: list[str]
    script: Script | None


def start_run(runs: "Runs", caller: Caller, agent_id: str, new: NewRun, uploads: Sequence[Upload] = ()) -> Run:
    caller.require_scope("workflows:run")
    return begin_run(runs, caller, agent_id, new, uploads)


def begin_run(
    runs: "Runs",
    caller: Caller,
    agent_id: str,
    new: NewRun,
    uploads: Sequence[Upload] = (),
    called: Called | None = None,
) -> Run:
    platform, context_id = runs.platform, new.context_id or new.params.context_id
    with platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        pinned_action = _pinned_action(session, agent, context_id) if context_id else None
        history = turns_of(session, context_id) if context_id else []
    if called is None:
        require_execution(platform.settings, caller, agent)
        runs.dispatcher.require_room()
    _check(agent, new, uploads)
    sandbox_id = called.parent.sandbox_id if called else _chosen_sandbox(runs, agent, new)
    scrub = platform.vault.scrubber(caller.tenant_id).scrub
    run = draft_run(runs, caller, agent, new.action_name or pinned_action, called)
    run.provider, run.model = new.params.provider_override or run.provider, new.params.model_override or run.model
    run.sandbox_id = sandbox_id
    run.input_params = new.params.model_dump(exclude_none=True)
    run.input_prompt, run.conversation_id = scrub(new.prompt), context_id or _default_conversation_id(run)
    files = read_uploads(uploads, run.id, scrub)
    run.attachments = [file.entry for file in files]
    plan = draft_plan(runs, caller.actor, agent, [*history, turn("user", run.input_prompt, run.attachments)], called)
    plan.sandbox_id, plan.browser = sandbox_id, planned_browser(runs, agent, sandbox_id)
    if called and called.script:
        plan.script, run.conversation_id = called.script, run.id
    store_run(runs, run, plan, files, is_default=not context_id)
    if run.worker:
        runs.dispatcher.launch(run, Journal([plan]), caller.actor)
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
    prompt = runs.platform.vault.scrubber(caller.tenant_id).scrub(replayed.prompt)
    run = draft_run(runs, caller, agent, None, None)
    run.id, run.conversation_id, run.source = replayed.run_id, replayed.conversation_id, "evaluation"
    run.provider, run.model, run.actor_id = replayed.provider, replayed.model, replayed.actor_id
    run.input_prompt, run.attachments = prompt, []
    plan = draft_plan(runs, replayed.actor, agent, [*replayed.history, turn("user", prompt)], None)
    run.sandbox_id = plan.sandbox_id = replayed.sandbox_id
    if not replayed.script.is_direct and replayed.browser is not False:
        plan.browser = planned_browser(
            runs, agent, replayed.sandbox_id, replayed.start_url, is_needed=bool(replayed.browser)
        )
    run.trace_id = replayed.trace_id or run.trace_id
    plan.script, plan.max_cost = replayed.script, min(plan.max_cost, replayed.script.max_cost or plan.max_cost)
    store_run(runs, run, plan, [], is_default=False)
    if run.worker:
        runs.dispatcher.launch(run, Journal([plan]), replayed.actor)
    caller.record_usage("execution")


def _pinned_action(session: Session, agent: Agent, context_id: str) -> str:
    own = select(Conversation.action_name).where(
        Conversation.id == context_id, Conversation.agent_id == agent.id, Conversation.replay_of.is_(None)
    )
    if (action_name := session.scalar(own)) is None:
        raise NotFound("This agent has no such conversation. Leave context_id out, or start a new conversation.")
    return action_name


def _check(agent: Agent, new: NewRun, uploads: Sequence[Upload]) -> None:
    if agent.status == "observed":
        raise Invalid("This agent runs elsewhere, and was only seen in traces. Duplicate it to get one that runs here.")
    if not new.prompt.strip() and not uploads:
        raise Invalid("The prompt is blank. Write a message or attach a file.")


def _chosen_sandbox(runs: "Runs", agent: Agent, new: NewRun) -> str | None:
    if not new.sandbox_id:
        return None
    sandbox = ready_sandbox(runs.platform, agent.tenant_id, new.sandbox_id)
    if agent.declared_as == "callable":
        raise refusal(f"{agent.name} is a plain function, so it cannot be given a sandbox's tools.")
    return sandbox.id


def draft_run(runs: "Runs", caller: Caller, agent: Agent, action: str | None, called: Called | None) -> Run:
    action_name, instructions = compose(agent, action)
    needs = [f"tool {name}" for name in agent.tools if name not in runs.toolsets]
    if agent.declared_as:
        needs = [f"agent {agent.declared_slug}", *(needs if agent.declared_as == "configuration" else ())]
    parent = called.parent if called else None
    return Run(
        **dict.fromkeys(writes.NULLABLE_RUN_COLUMNS)
        | {
            "tenant_id": caller.tenant_id,
            "id": called.run_id if called else new_id(),
            "agent_id": agent.id,
            "agent_version": agent.version_number,
            "trace_id": uuid4().hex,
            "parent_run_id": parent and parent.id,
            "source": parent.source if parent else "workbench",
            "action_name": action_name,
            "instructions": instructions,
            "provider": agent.provider,
            "model": agent.model,
            "actor_id": parent.actor_id if parent else caller.actor_id,
            "actor_name": parent.actor_name if parent else caller.label,
            "needs": needs,
            "input_params": {},
            "input_tokens": 0,
            "output_tokens": 0,
            "starts": 0,
            "handovers": 0,
            "logs": [],
            "generations": [],
            "created_at": now(),
            **runs.dispatcher.claim(needs),
        }
    )


def _default_conversation_id(run: Run) -> str:
    return sha256(f"{run.agent_id} {run.action_name}".encode()).hexdigest()[:24]


def draft_plan(runs: "Runs", actor: Any, agent: Agent, messages: list[Plain], called: Called | None) -> Plan:
    settings, plain_actor = runs.platform.settings, is_plain_data(actor)
    return Plan(
        at_ns=time.time_ns(),
        agent_name=agent.name,
        agent_slug=agent.slug,
        declared_slug=agent.declared_slug,
        declared_as=agent.declared_as,
        tools=agent.tools,
        approvals=agent.approval_required_tools,
        mcp_servers=agent.mcp_servers,
        model_config=agent.model_config,
        response_format=agent.response_format,
        checkpoints=agent.checkpoints,
        max_turns=agent.limits.get("max_turns") or settings.run_max_turns,
        max_seconds=agent.limits.get("max_seconds") or settings.run_max_time.total_seconds(),
        max_cost=agent.limits.get("max_cost") or settings.run_max_cost,
        messages=messages,
        callers=called.callers if called else [],
        actor=actor if plain_actor else None,
        actor_is_object=not plain_actor,
    )


def store_run(
    runs: "Runs",
    run: Run,
    plan: Plan,
    files: list[File],
    *,
    is_default: bool,
    alongside: Callable[[Session, Run], None] | None = None,
) -> None:
    platform = runs.platform
    run.started_at = run.created_at if run.worker else None
    row: dict[str, Any] = {name: getattr(run, name) for name in writes.RUN_COLUMNS}
    page = {"tenant_id": run.tenant_id, "run_id": run.id, "number": 0}
    said = {"role": "user", "content": run.input_prompt, "attachments": run.attachments or None, "created_at": now()}
    try:
        for file in files:
            platform.blobs.put(run.tenant_id, blob_key(run, file.entry["id"]), file.data)
        with platform.database.write(run.tenant_id) as session:
            connection = session.connection()
            if plan.script and run.conversation_id == run.id:
                writes.open_replay(connection, run, plan.script.evaluation_run_id)
            if plan.owner:
                session.add(Conversation(id=run.conversation_id, agent_id=run.agent_id, action_name=run.action_name))
                session.flush()
            if not writes.add_to_conversation(connection, run, [said]) and is_default:
                _open_default_conversation(session, run)
                writes.add_to_conversation(connection, run, [said])
            connection.execute(writes.INSERT_RUN, row)
            connection.execute(writes.INSERT_STEP, page | {"sealed": seal_page(platform.vault, run.id, 0, [plan])})
            if alongside:
                alongside(session, run)
            if not plan.script:
                platform.events.publish(run.tenant_id, "run", run.id, run.status, session=session)
    except CommitInDoubt:
        raise  # The run may exist, and then needs its files.
    except Exception as error:
        for file in files:
            platform.blobs.delete_prefix(run.tenant_id, blob_key(run, file.entry["id"]))
        if isinstance(error, IntegrityError):
            raise NotFound("The agent or the conversation has just been deleted.") from None
        raise


def _open_default_conversation(session: Session, run: Run) -> None:
    take_turn(session.connection(), f"conversation:{run.conversation_id}")
    if session.get(Conversation, run.conversation_id) is None:
        session.add(
            Conversation(id=run.conversation_id, agent_id=run.agent_id, action_name=run.action_name, is_default=True)
        )
        session.flush()
