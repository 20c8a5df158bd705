"""The one way that a run comes to be, whoever asks for it. Callers check who is asking.

The process that makes a run starts on it at once, if it has the run's tools.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from pilothouse.access.actors import is_plain_data
from pilothouse.agents.actions import compose
from pilothouse.agents.models import Agent
from pilothouse.core.database import new_id, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import NotFound
from pilothouse.core.outages import CommitInDoubt
from pilothouse.runs.attachments import File, Upload, blob_key, read_uploads
from pilothouse.runs.engine import writes
from pilothouse.runs.engine.journal import Journal, Owner, Plain, Plan, PlannedBrowser, Script, seal_page
from pilothouse.runs.history import turn
from pilothouse.runs.models import Conversation, Run

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


@dataclass(kw_only=True)
class Opening:
    """All that a run is made of, beside its agent."""

    prompt: str
    uploads: Sequence[Upload] = ()
    history: Sequence[Plain] = ()
    action_name: str | None = None
    params: dict[str, Any] = field(default_factory=dict)
    run_id: str = field(default_factory=new_id)
    trace_id: str | None = None
    # None is the action's default conversation, and the run's own id a new one.
    conversation_id: str | None = None
    source: str = "workbench"
    # In place of the agent's.
    provider: str | None = None
    model: str | None = None
    actor: Any = None
    actor_id: str | None = None
    actor_name: str | None = None
    parent_run_id: str | None = None
    callers: Sequence[str] = ()
    sandbox_id: str | None = None
    browser: PlannedBrowser | None = None
    script: Script | None = None
    owner: Owner | None = None
    # In the transaction that stores the run. If it raises, there is no run.
    alongside: Callable[[Session, Run], None] | None = None


def open_run(runs: "Runs", tenant_id: str, agent: Agent, opening: Opening) -> Run:
    scrub = runs.platform.vault.scrubber(tenant_id).scrub
    files = read_uploads(opening.uploads, opening.run_id, scrub)
    run = _run(runs, tenant_id, agent, opening)
    run.input_prompt, run.attachments = scrub(opening.prompt), [file.entry for file in files]
    plan = _plan(runs, agent, opening, turn("user", run.input_prompt, run.attachments))
    _store(runs, run, plan, files, opening)
    if run.worker:
        runs.dispatcher.launch(run, Journal([plan]), opening.actor)
    return run


def _run(runs: "Runs", tenant_id: str, agent: Agent, opening: Opening) -> Run:
    action_name, instructions = compose(agent, opening.action_name)
    needs = [f"tool {name}" for name in agent.tools if name not in runs.toolsets]
    if agent.declared_as:
        needs = [f"agent {agent.declared_slug}", *(needs if agent.declared_as == "configuration" else ())]
    claim, created_at = runs.dispatcher.claim(needs), now()
    return Run(
        **dict.fromkeys(writes.NULLABLE_RUN_COLUMNS)
        | {
            "tenant_id": tenant_id,
            "id": opening.run_id,
            "agent_id": agent.id,
            "agent_version": agent.version_number,
            "conversation_id": opening.conversation_id or sha256(f"{agent.id} {action_name}".encode()).hexdigest()[:24],
            "trace_id": opening.trace_id or uuid4().hex,
            "parent_run_id": opening.parent_run_id,
            "source": opening.source,
            "action_name": action_name,
            "instructions": instructions,
            "provider": opening.provider or agent.provider,
            "model": opening.model or agent.model,
            "actor_id": opening.actor_id,
            "actor_name": opening.actor_name,
            "sandbox_id": opening.sandbox_id,
            "needs": needs,
            "input_params": opening.params,
            "input_tokens": 0,
            "output_tokens": 0,
            "starts": 0,
            "handovers": 0,
            "logs": [],
            "generations": [],
            "created_at": created_at,
            "started_at": created_at if claim["worker"] else None,
            **claim,
        }
    )


def _plan(runs: "Runs", agent: Agent, opening: Opening, question: Plain) -> Plan:
    settings, plain_actor, script = runs.platform.settings, is_plain_data(opening.actor), opening.script
    max_cost = agent.limits.get("max_cost") or settings.run_max_cost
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
        max_cost=min(max_cost, script.max_cost) if script and script.max_cost else max_cost,
        messages=[*opening.history, question],
        callers=list(opening.callers),
        actor=opening.actor if plain_actor else None,
        actor_is_object=not plain_actor,
        script=script,
        sandbox_id=opening.sandbox_id,
        browser=opening.browser,
        owner=opening.owner,
    )


def _store(runs: "Runs", run: Run, plan: Plan, files: list[File], opening: Opening) -> None:
    platform = runs.platform
    row: dict[str, Any] = {name: getattr(run, name) for name in writes.RUN_COLUMNS}
    page = {"tenant_id": run.tenant_id, "run_id": run.id, "number": 0}
    said = {"role": "user", "content": run.input_prompt, "attachments": run.attachments or None, "created_at": now()}
    try:
        for file in files:
            platform.blobs.put(run.tenant_id, blob_key(run, file.entry["id"]), file.data)
        with platform.database.write(run.tenant_id) as session:
            connection = session.connection()
            if run.conversation_id == run.id:
                writes.open_conversation(connection, run, plan.script.evaluation_run_id if plan.script else None)
            if not writes.add_to_conversation(connection, run, [said]) and opening.conversation_id is None:
                _open_default_conversation(session, run)
                writes.add_to_conversation(connection, run, [said])
            connection.execute(writes.INSERT_RUN, row)
            connection.execute(writes.INSERT_STEP, page | {"sealed": seal_page(platform.vault, run.id, 0, [plan])})
            if opening.alongside:
                opening.alongside(session, run)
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
