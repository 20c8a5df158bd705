"""Stopping, expiry, and making sure that nothing is left."""

import logging

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.lending import revoke_trace_key
from pilothouse.sandboxes.models import LIVE, Sandbox
from pilothouse.sandboxes.records import announce, find_sandbox, load_sandbox, sandbox_to_command, tell_project

logger = logging.getLogger(__name__)

RELEASE_JOB = "sandboxes.release"
REAPED_AT_ONCE = 100


def stop_sandbox(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> Sandbox:
    platform = sandboxes.platform
    sandbox_to_command(platform, caller, sandbox_id)
    with platform.database.write(caller.tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        expire(platform, session, sandbox)
    return sandbox


def expire(platform: Platform, session: Session, sandbox: Sandbox) -> None:
    """One that failed stays failed, so that its error can still be read."""
    if sandbox.status in LIVE:
        sandbox.status = "expired"
        tell_project(platform, session, sandbox)
    revoke_trace_key(platform, session, sandbox)
    announce(platform, session, sandbox)
    if not sandbox.is_released:
        release_soon(platform, session, sandbox)


def fail(platform: Platform, session: Session, sandbox: Sandbox, message: str, *, is_kept: bool = False) -> None:
    sandbox.status, sandbox.error_message = "failed", message
    tell_project(platform, session, sandbox)
    revoke_trace_key(platform, session, sandbox)
    announce(platform, session, sandbox)
    if not is_kept:
        release_soon(platform, session, sandbox)


def release_soon(platform: Platform, session: Session, sandbox: Sandbox) -> None:
    """With its time up, the reaper tries again for as long as this does not succeed."""
    sandbox.expires_at, sandbox.is_released = min(sandbox.expires_at, now()), False
    platform.jobs.enqueue(session, RELEASE_JOB, sandbox_id=sandbox.id)


def release(sandboxes: Sandboxes, tenant_id: str, sandbox_id: str) -> None:
    platform = sandboxes.platform
    sandbox = load_sandbox(platform, tenant_id, sandbox_id)
    try:
        for end in sandboxes.before_release:
            end(sandbox)
    except Exception:
        logger.exception("Something of the sandbox %s could not be ended. The sandbox goes all the same.", sandbox_id)
    try:
        is_gone = sandboxes.backend_of(sandbox).terminate(sandbox_id)
    except Exception:
        logger.exception("The sandbox %s could not be terminated. The reaper will try again.", sandbox_id)
        return
    if is_gone:
        with platform.database.write(tenant_id) as session:
            sandbox = find_sandbox(session, sandbox_id, lock=True)
            sandbox.is_released, sandbox.url, sandbox.mcp_url, sandbox.held_because = True, None, None, None
            platform.vault.delete(session, sandbox.token_name)
            announce(platform, session, sandbox)


def reap(sandboxes: Sandboxes) -> None:
    platform = sandboxes.platform
    held = select(Sandbox.tenant_id, Sandbox.id).where(~Sandbox.is_released, Sandbox.expires_at <= now())
    with platform.database.across_tenants() as connection:
        overdue = connection.execute(held.order_by(Sandbox.expires_at.desc()).limit(REAPED_AT_ONCE)).all()
    for tenant_id, sandbox_id in overdue:
        with platform.database.write(tenant_id) as session:
            expire(platform, session, find_sandbox(session, sandbox_id, lock=True))
    if not overdue and not sandboxes.unavailable_because:
        sandboxes.backend.cleanup_expired()  # What the database has lost track of.
