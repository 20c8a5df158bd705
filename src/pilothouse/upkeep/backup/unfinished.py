"""Ends what was under way when a backup was taken.

The console went on afterwards, so any of it may have been done since. To take it up again could do it twice.
"""

from sqlalchemy import Connection, Executable, case, delete, or_, select, update

from pilothouse.access.members.models import MemberLink, MemberSession
from pilothouse.access.models import ApiKey, Secret
from pilothouse.alerts.models import Channel, Delivery, QueuedNotice
from pilothouse.browser.models import BrowserSession
from pilothouse.core.database import TenantSession, now
from pilothouse.core.models import Job
from pilothouse.evaluations import models as evaluations
from pilothouse.evaluations.running.closing import ending
from pilothouse.evaluations.summaries import summarise
from pilothouse.handoff.models import Grant
from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.fixing.models import Fix
from pilothouse.recordings.models import Recording
from pilothouse.runs.engine.activity import closing_entries
from pilothouse.runs.engine.writes import note_failure
from pilothouse.runs.models import UNFINISHED, InputRequest, Run
from pilothouse.sandboxes import models as sandboxes
from pilothouse.sandboxes.browsing import models as browsers
from pilothouse.sandboxes.code.models import ClaudeLogin, CodeSession
from pilothouse.sandboxes.publishing.models import UNDER_WAY, PullRequest

CODE = "unknown_outcome"
# These act on the world or on sandboxes. All other jobs only bring the console's own data up to date, and stay.
DROPPED_JOBS = ("sandboxes.", "projects.", "fixes.", "alerts.")


def _unknown(what: str, advice: str = "") -> str:
    said = f"This {what} was unfinished in the backup that the console was restored from, so its outcome is unknown."
    return f"{said} {advice}".strip()


def end_unfinished(connection: Connection) -> dict[str, int]:
    """Counts them, by what a person would call them."""
    counts = {"run": _end_runs(connection), "evaluation": _end_evaluations(connection)}
    counts |= {name: connection.execute(change).rowcount for name, change in _failures().items()}
    for change in _withdrawals():
        connection.execute(change)
    return {name: count for name, count in counts.items() if count}


def _session(connection: Connection, tenant_id: str) -> TenantSession:
    return TenantSession(connection, info={"tenant_id": tenant_id})


def _end_runs(connection: Connection) -> int:
    message = _unknown("run", "Check what its tools did before you run it again.")
    found = connection.execute(select(Run.tenant_id, Run.id).where(Run.status.in_(UNFINISHED))).all()
    for tenant_id, run_id in found:
        with _session(connection, tenant_id) as session:
            run = session.get_one(Run, run_id)
            run.status, run.error_message, run.error_code, run.completed_at = "failed", message, CODE, now()
            run.logs = run.logs + closing_entries(run.logs, message)
            # A run that is over and yet due gets its trace written and its journal deleted, by the first server.
            run.worker, run.draft, run.intervention, run.holder, run.due_at = None, None, None, None, now()
            note_failure(connection, run)
            session.commit()
    return len(found)


def _end_evaluations(connection: Connection) -> int:
    model = evaluations.EvaluationRun
    found = connection.execute(select(model.tenant_id, model.id).where(model.status.in_(evaluations.UNFINISHED))).all()
    for tenant_id, run_id in found:
        with _session(connection, tenant_id) as session:
            run = session.get_one(model, run_id)
            for name, value in ending("failed", _unknown("run", "Run it again."), CODE).items():
                setattr(run, name, value)
            summarise(session, run)
            session.commit()
    return len(found)


def _failures() -> dict[str, Executable]:
    at, sandbox = now(), sandboxes.Sandbox
    publish = _unknown("publish", "Look at the branch on GitHub before you publish again.")
    return {
        "publish": update(PullRequest)
        .where(PullRequest.status.in_(UNDER_WAY))
        .values(
            status="failed", error_code=CODE, error_message=publish, request={}, sealed_publisher=None, moved_at=at
        ),
        "code session": update(CodeSession)
        .where(CodeSession.status.in_(("queued", "running")))
        .values(status="failed", error_message=_unknown("session")),
        "exploration": update(Exploration)
        .where(Exploration.status.in_(WALKING))
        .values(status="failed", error_message=_unknown("exploration"), finished_at=at),
        "fix": update(Fix)
        .where(Fix.status.in_(("implementing", "verifying")))
        .values(status="failed", error_message=_unknown("fix")),
        "sandbox boot": update(sandbox)
        .where(sandbox.status.in_(("pending", "provisioning")))
        .values(status="failed", error_message=_unknown("boot", "Start a new sandbox.")),
        "alert message": update(Delivery)
        .where(Delivery.status == "pending")
        .values(status="failed", outcome=_unknown("message"), content=None),
    }


def _withdrawals() -> list[Executable]:
    """A copy must not reach the browsers and sandboxes of the console that it was taken from, which may still run."""
    at, sandbox, browser = now(), sandboxes.Sandbox, browsers.SandboxBrowser
    let_go = dict.fromkeys(["url", "mcp_url", "held_because", "trace_key_id", "claude_login_user_id"])
    return [
        delete(Job).where(or_(*(Job.name.startswith(prefix) for prefix in DROPPED_JOBS))),
        update(Job).where(Job.worker.is_not(None)).values(worker=None, due_at=at),
        update(InputRequest).where(InputRequest.status == "pending").values(status="cancelled", settled_at=at),
        update(Grant).where(Grant.revoked_at.is_(None), Grant.expires_at > at).values(revoked_at=at),
        delete(QueuedNotice).where(QueuedNotice.is_waiting),
        update(Channel).values(round_at=None),
        # Any of these may have been used up or revoked since.
        delete(MemberSession),
        delete(MemberLink),
        delete(BrowserSession),
        update(browser)
        .where(browser.status.in_(browsers.LIVE))
        .values(status="stopped", error_message="The console was restored from a backup.", stopped_at=at)
        .values(sealed_start=None, holder=None),
        update(Recording).where(Recording.status == "recording").values(status="completed", completed_at=at),
        update(CodeSession).where(CodeSession.finished_at.is_(None)).values(finished_at=at),
        # A full run that fails takes nothing from the verification before it.
        update(Fix).where(Fix.status == "running_suite").values(status="verified", error_message=_unknown("full run")),
        update(Fix).where(Fix.sealed_actor.is_not(None)).values(sealed_actor=None),
        delete(ClaudeLogin),
        delete(ApiKey).where(ApiKey.id.in_(select(sandbox.trace_key_id))),
        delete(Secret).where(Secret.name.startswith(sandboxes.KEY_PREFIX) | Secret.name.startswith("former values/")),
        update(sandbox)
        .where(~sandbox.is_released)
        .values(status=case((sandbox.status == "ready", "expired"), else_=sandbox.status), is_released=True, **let_go)
        .values(expires_at=case((sandbox.expires_at < at, sandbox.expires_at), else_=at)),
    ]
