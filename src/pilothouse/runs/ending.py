"""Ends a run from outside: it is cancelled, its request has expired, or no process can finish it."""

from typing import TYPE_CHECKING

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.browser.sessions import forget_session
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.runs.answers import forget_secret_answers
from pilothouse.runs.engine.activity import closing_entries
from pilothouse.runs.engine.journal import Began, Ended, read_journal
from pilothouse.runs.engine.tracing import write_trace
from pilothouse.runs.engine.writes import note_failure
from pilothouse.runs.models import UNFINISHED, InputRequest, Run, Step

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

EXPIRED = "Nobody answered its request for input in time. Run it again, or raise input_request_ttl."


def find_run(session: Session, run_id: str, *, lock: bool = False) -> Run:
    """Whatever changes a run's requests locks the run first."""
    query = select(Run).where(Run.id == storable(run_id))
    if (run := session.scalar(query.with_for_update() if lock else query)) is None:
        raise NotFound("There is no such run.")
    return run


def cancel_run(runs: "Runs", caller: Caller, run_id: str) -> Run:
    """Nothing happens to a run that is over."""
    caller.require_scope("workflows:run")
    with runs.platform.database.read(caller.tenant_id) as session:
        run = find_run(session, run_id)
    caller.require("run_agents", run, scope="workflows:run")
    return stop_run(runs, caller.tenant_id, run.id, "cancelled", None, None)


def expire_requests(runs: "Runs", tenant_id: str, run_id: str) -> Run:
    return stop_run(runs, tenant_id, run_id, "failed", EXPIRED, "input_expired")


def stop_run(runs: "Runs", tenant_id: str, run_id: str, status: str, message: str | None, code: str | None) -> Run:
    platform = runs.platform
    with platform.database.write(tenant_id) as session:
        run = find_run(session, run_id, lock=True)
        pending = session.scalars(
            select(InputRequest).where(InputRequest.run_id == run_id, InputRequest.status == "pending")
        ).all()
        overdue = [request for request in pending if request.expires_at and request.expires_at <= now()]
        if run.status not in UNFINISHED or (code == "input_expired" and not overdue):
            return run
        for request in pending:
            request.status, request.settled_at = "expired" if request in overdue else "cancelled", now()
            platform.events.publish(tenant_id, "input_request", request.id, request.status, session=session)
        run.status, run.error_message, run.error_code, run.completed_at = status, message, code, now()
        if status == "failed":
            note_failure(session.connection(), run)
        run.logs = run.logs + closing_entries(run.logs, message or "The run was cancelled.")
        # It stays due, so that another process writes its trace if this one dies first.
        run.worker, run.draft, run.intervention, run.due_at = None, None, None, now() + platform.settings.job_lease
        platform.events.publish(tenant_id, "run", run.id, status, session=session)
    runs.dispatcher.stop_working_on(run.id)
    close_books(runs, run)
    return run


def close_books(runs: "Runs", run: Run) -> None:
    """Writes the trace of a run that was stopped, and deletes what only an unfinished run needs."""
    platform = runs.platform
    with platform.database.read(run.tenant_id) as session:
        journal = read_journal(platform.vault, session, run.id)
    if journal:
        at_ns = int((run.completed_at or now()).timestamp() * 1e9)
        if not journal.is_working:
            journal.add(Began(at_ns=at_ns))
        journal.add(Ended(at_ns=at_ns, status=run.status, error=run.error_message, code=run.error_code))
        run.duration_ms = journal.worked_ns / 1e6
        write_trace(runs.traces, run, journal)
        if journal.plan.browses:
            runs.recordings.complete(run.tenant_id, run.id)
    with platform.database.write(run.tenant_id) as session:
        session.execute(update(Run).where(Run.id == run.id).values(due_at=None, duration_ms=run.duration_ms))
        session.execute(delete(Step).where(Step.run_id == run.id))
        forget_secret_answers(platform, session, run.id)
        forget_session(session, run.id)
    stop_called_runs(runs, run)


def stop_called_runs(runs: "Runs", run: Run) -> None:
    with runs.platform.database.read(run.tenant_id) as session:
        called = session.scalars(select(Run.id).where(Run.parent_run_id == run.id, Run.status.in_(UNFINISHED))).all()
    for run_id in called:
        stop_run(runs, run.tenant_id, run_id, "cancelled", "The run that called it has ended.", "called")
