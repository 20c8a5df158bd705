"""Sandboxes, their boots and their logs, as a caller sees them."""

import logging

from sqlalchemy import select, tuple_

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.sandboxes.backend import LogPage, RefreshesRuntime, ReportsBoots, ResumesBoots
from pilothouse.sandboxes.code.availability import code_facts
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import LIVE, Sandbox
from pilothouse.sandboxes.records import find_sandbox, load_sandbox, session_of
from pilothouse.sandboxes.schemas import BackendFacts, BootReply, SandboxList, SandboxRow, Status

logger = logging.getLogger(__name__)


def sandbox_row(sandbox: Sandbox) -> SandboxRow:
    row = SandboxRow.model_validate(sandbox)
    if row.status in LIVE and row.expires_at <= now():
        row.status = "expired"
    return row


def checked_row(sandboxes: Sandboxes, sandbox: Sandbox) -> SandboxRow:
    """Asks the backend about the app. One whose server has died stays ready, as its checkout may hold changes."""
    row = sandbox_row(sandbox)
    if row.status == "ready":
        try:
            row.app_has_stopped = sandboxes.backend_of(sandbox).status(sandbox.id).status in ("stopped", "missing")
        except Exception:
            logger.exception("The backend did not say how the sandbox %s is.", sandbox.id)
    return row


def backend_facts(sandboxes: Sandboxes, tenant_id: str) -> BackendFacts:
    return BackendFacts(
        name=sandboxes.platform.settings.sandbox_service,
        isolates=sandboxes.backend.isolates,
        unavailable_because=sandboxes.unavailable_to(tenant_id),
    )


def list_sandboxes(
    sandboxes: Sandboxes,
    caller: Caller,
    *,
    status: Status | None = None,
    repository: str | None = None,
    limit: int = 50,
    before: str | None = None,
) -> SandboxList:
    caller.require_scope("runs:read")
    query = select(Sandbox).order_by(Sandbox.created_at.desc(), Sandbox.id.desc())
    if status:
        query = query.where(Sandbox.status == status, *([Sandbox.expires_at > now()] if status in LIVE else []))
    if repository:
        query = query.where(Sandbox.repository == repository)
    with sandboxes.platform.database.read(caller.tenant_id) as session:
        if before:
            last = find_sandbox(session, before)
            query = query.where(tuple_(Sandbox.created_at, Sandbox.id) < (last.created_at, last.id))
        found = session.scalars(query.limit(limit + 1)).all()
    backend = backend_facts(sandboxes, caller.tenant_id)
    rows = [checked_row(sandboxes, sandbox) for sandbox in found[:limit]]
    next_before = rows[-1].id if len(found) > limit else None
    return SandboxList(sandboxes=rows, next_before=next_before, backend=backend, **dict(code_facts(sandboxes, caller)))


def read_sandbox(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> Sandbox:
    caller.require_scope("runs:read")
    return load_sandbox(sandboxes.platform, caller.tenant_id, sandbox_id)


def boot_of(sandboxes: Sandboxes, sandbox: Sandbox) -> BootReply:
    backend = sandboxes.backend_of(sandbox)
    restartable = sandbox.is_ready and isinstance(backend, RefreshesRuntime)
    if not isinstance(backend, ReportsBoots):
        return BootReply(boot=None, resumable=False, restartable=restartable, logs=False)
    boot = backend.boot_status(session_of(sandboxes.platform, sandbox))
    is_kept = boot is not None and boot.kept and sandbox.status == "failed" and sandbox.expires_at > now()
    resumable = is_kept and isinstance(backend, ResumesBoots)
    return BootReply(boot=boot, resumable=resumable, restartable=restartable, logs=boot is not None)


def boot_log(sandboxes: Sandboxes, sandbox: Sandbox, step: str, offset: int, limit: int) -> LogPage:
    backend, session = sandboxes.backend_of(sandbox), session_of(sandboxes.platform, sandbox)
    if isinstance(backend, ReportsBoots) and (page := backend.boot_log(session, step, offset, limit)):
        return page
    raise NotFound("That step has no log. It may not have run, and logs go with their sandbox.")
