from functools import partial
from typing import Any

from sqlalchemy import select

from pilothouse.sandboxes.code.logins import SETTLE_JOB, UNDER_WAY, log_out, settle
from pilothouse.sandboxes.code.models import ClaudeLogin, CodeSession
from pilothouse.sandboxes.code.records import active_code_session, cancel
from pilothouse.sandboxes.code.running import RUN_JOB, SANDBOX_STOPPED, run_code_session
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox, load_sandbox


def register_code_jobs(sandboxes: Sandboxes) -> None:
    sandboxes.platform.jobs.register(RUN_JOB, partial(run_code_session, sandboxes), is_long=True)
    sandboxes.platform.jobs.register(SETTLE_JOB, partial(_settle_login, sandboxes))
    sessions = select(CodeSession.tenant_id, CodeSession.id.label("code_session_id"), CodeSession.sandbox_id)
    sandboxes.platform.jobs.recover(RUN_JOB, sessions.where(CodeSession.finished_at.is_(None)))
    logins = select(ClaudeLogin.tenant_id, ClaudeLogin.sandbox_id, ClaudeLogin.expires_at.label("due_at"))
    sandboxes.platform.jobs.recover(SETTLE_JOB, logins.where(ClaudeLogin.status.in_(UNDER_WAY)))
    sandboxes.before_release.insert(0, partial(_end_with_sandbox, sandboxes))


def _settle_login(sandboxes: Sandboxes, tenant_id: str, job: dict[str, Any]) -> None:
    settle(sandboxes, load_sandbox(sandboxes.platform, tenant_id, job["sandbox_id"]))


def _end_with_sandbox(sandboxes: Sandboxes, sandbox: Sandbox) -> None:
    with sandboxes.platform.database.write(sandbox.tenant_id) as session:
        locked = find_sandbox(session, sandbox.id, lock=True)
        if running := active_code_session(session, sandbox.id):
            cancel(sandboxes, session, locked, running, SANDBOX_STOPPED)
    log_out(sandboxes, locked)
