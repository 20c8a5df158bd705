"""Runs and their requests for input, as lists and one by one."""

from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, defer

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.core.database import now
from pilothouse.runs.ending import expire_requests, find_run
from pilothouse.runs.models import InputRequest, Message, Run
from pilothouse.runs.schemas import (
    AgentName,
    InputRequestList,
    InputRequestQuery,
    InputRequestRow,
    PageMeta,
    RunDetail,
    RunList,
    RunPage,
    RunQuery,
)
from pilothouse.runs.views import actor_of, message_view, run_detail, run_summary
from pilothouse.traces.store.interface import as_hex

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

MOST_RUNS, MOST_REQUESTS = 200, 500
# The rest are left out of the list, and expire within seconds.
EXPIRED_BY_A_READ = 10


def list_runs(runs: "Runs", caller: Caller, query: RunQuery) -> RunList:
    caller.require_scope("runs:read")
    wanted = _equal(
        (Run.agent_id, query.agent_id),
        (Run.conversation_id, query.context_id),
        (Run.trace_id, query.trace_id and as_hex(query.trace_id)),
        (Run.status, query.status),
    )
    size = min(query.per_page, MOST_RUNS)
    newest = select(Run).options(defer(Run.logs), defer(Run.generations)).order_by(Run.created_at.desc())
    with runs.platform.database.read(caller.tenant_id) as session:
        total = session.scalar(select(func.count(Run.created_at)).where(*wanted)) or 0
        rows = session.scalars(newest.where(*wanted).limit(size).offset((query.page - 1) * size))
        return RunList(runs=list(map(run_summary, rows)), meta=PageMeta(page=query.page, per_page=size, total=total))


def get_run(runs: "Runs", caller: Caller, run_id: str) -> RunPage:
    caller.require_scope("runs:read")
    run = read_run(runs, caller.tenant_id, run_id)
    with runs.platform.database.read(caller.tenant_id) as session:
        agent = session.execute(select(Agent.id, Agent.name, Agent.slug).where(Agent.id == run.agent_id)).one()
        messages = list(
            map(message_view, session.scalars(select(Message).where(Message.run_id == run.id).order_by(Message.id)))
        )
    return RunPage(run=run, messages=messages, agent=AgentName(**agent._asdict()), input_requests=run.input_requests)


def read_run(runs: "Runs", tenant_id: str, run_id: str) -> RunDetail:
    with runs.platform.database.read(tenant_id) as session:
        run, requests = find_run(session, run_id), []
        if run.status == "awaiting_input":
            requests = request_rows(session, InputRequest.run_id == run.id, InputRequest.status == "pending")[::-1]
    if any(request.expires_at and request.expires_at <= now() for request in requests):
        run, requests = expire_requests(runs, tenant_id, run.id), []
    return run_detail(run, requests)


def list_input_requests(
    runs: "Runs", caller: Caller, query: InputRequestQuery, among_agents: list[str] | None = None
) -> InputRequestList:
    caller.require_scope("runs:read")
    database, size = runs.platform.database, min(query.per_page, MOST_REQUESTS)
    overdue = (InputRequest.status == "pending") & (InputRequest.expires_at <= now())
    with database.read(caller.tenant_id) as session:
        expired = set(session.scalars(select(InputRequest.run_id).where(overdue).limit(EXPIRED_BY_A_READ)))
    for run_id in expired:
        expire_requests(runs, caller.tenant_id, run_id)
    wanted = _equal(
        (InputRequest.status, None if query.status == "all" else query.status),
        (InputRequest.run_id, query.run_id),
        (InputRequest.id, query.id),
    )
    if expired:
        wanted.append(overdue.is_not(True))
    for agent_ids in filter(None, [query.agent_id and [query.agent_id], among_agents]):
        wanted.append(
            select(Run.id)
            .where(Run.id == InputRequest.run_id, Run.agent_id.in_(agent_ids))
            .correlate(InputRequest)
            .exists()
        )
    with database.read(caller.tenant_id) as session:
        total = session.scalar(select(func.count(InputRequest.created_at)).where(*wanted)) or 0
        rows = request_rows(session, *wanted, limit=size, offset=(query.page - 1) * size)
    return InputRequestList(input_requests=rows, meta=PageMeta(page=query.page, per_page=size, total=total))


def request_rows(
    session: Session, *wanted: ColumnElement[bool], limit: int | None = None, offset: int = 0
) -> list[InputRequestRow]:
    """Newest first."""
    about = (Run.conversation_id, Run.actor_id, Run.actor_name, Agent.id, Agent.name, Agent.slug)
    joined = select(InputRequest, *about).join(Run, Run.id == InputRequest.run_id).join(Agent, Agent.id == Run.agent_id)
    rows = session.execute(joined.where(*wanted).order_by(InputRequest.created_at.desc()).limit(limit).offset(offset))
    return [
        InputRequestRow.model_validate(
            vars(request)
            | {"context_id": context_id, "actor": actor_of(actor_id, actor_name)}
            | {"agent": {"id": agent_id, "name": name, "slug": slug}}
        )
        for request, context_id, actor_id, actor_name, agent_id, name, slug in rows
    ]


def _equal(*pairs: tuple[Any, str | None]) -> list[ColumnElement[bool]]:
    return [column == value for column, value in pairs if value]
