"""Decides when a fix is verified: as its session ends, or when a person asks."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.evaluations.records import find_run
from pilothouse.evaluations.running.starting import plan_checked_run
from pilothouse.projects.fixing.acting import remember_caller
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.records import announce_fix, find_fix, holds_unseen_work, require_current
from pilothouse.projects.fixing.sameness import (
    require_same_scenarios,
    require_same_scoring,
    scenarios_now,
    selection_for,
)
from pilothouse.projects.fixing.schemas import FixStatus, Verification
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import announce, find_sandbox, require_ready

VERIFY_JOB = "fixes.verify"
NOTHING_CHANGED = "The session changed nothing, so there is nothing to verify."
HELD = "A fix is being verified in this checkout. Further edits wait until that has ended."


def after_code_session(fixing: Fixing, session: Session, sandbox: Sandbox, code_session: CodeSession) -> None:
    fix = session.get(Fix, code_session.id)
    if fix is None or fix.status != "implementing":
        return
    if code_session.status != "succeeded":
        fix.status = "cancelled" if code_session.status == "cancelled" else "failed"
        fix.error_message = code_session.error_message
    elif not code_session.diff:
        fix.status, fix.error_message = "failed", code_session.diff_error or NOTHING_CHANGED
    elif holds_unseen_work(session, sandbox.id):
        fix.status = "awaiting_review"
    else:
        _queue(fixing, session, sandbox, fix, "verifying")
    announce_fix(fixing.platform, session, fix)


def ask_to_verify(fixing: Fixing, caller: Caller, sandbox_id: str, code_session_id: str, asked: Verification) -> None:
    """After a review, after a verification that failed, or for the full suite."""
    _check(fixing, caller, sandbox_id, code_session_id, asked)
    with fixing.platform.database.write(caller.tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        fix = find_fix(session, code_session_id)
        code_session = session.get_one(CodeSession, fix.code_session_id)
        require_ready(sandbox)
        require_current(session, code_session)
        if sandbox.held_because:
            raise Conflict(sandbox.held_because, code="sandbox_held")
        if code_session.status != "succeeded" or not code_session.diff:
            raise Invalid("Only a session that succeeded and changed something can be verified.")
        if asked.full_suite and fix.status != "verified":
            raise Invalid("The full suite runs once the fix has been verified.")
        if holds_unseen_work(session, sandbox.id):
            _note_review(session, code_session, asked)
        remember_caller(fixing, fix, caller)
        _queue(fixing, session, sandbox, fix, "running_suite" if asked.full_suite else "verifying")
        announce_fix(fixing.platform, session, fix)


def _check(fixing: Fixing, caller: Caller, sandbox_id: str, code_session_id: str, asked: Verification) -> None:
    sandbox = fixing.sandboxes.sandbox_to_run_in(caller, sandbox_id)
    if asked.diff_seen:
        caller.require_scope("approvals:write")
    with fixing.platform.database.read(caller.tenant_id) as session:
        fix = find_fix(session, code_session_id, sandbox.id)
        base = find_run(session, fix.evaluation_id, fix.run_id)
        require_same_scenarios(session, base, fix.fix_item, scenarios_now(session, fix.evaluation_id))
    require_ready(sandbox)
    selection = selection_for(base, fix.fix_item, sandbox.id, is_full=asked.full_suite)
    require_same_scoring(base, plan_checked_run(fixing.evaluations, caller, fix.evaluation_id, selection).terms)


def _note_review(session: Session, code_session: CodeSession, asked: Verification) -> None:
    if code_session.diff_truncated:
        raise Invalid("The diff is too large to be read whole, so it cannot be approved. Try again in a new sandbox.")
    if not asked.diff_seen:
        raise Conflict(
            "Text from a trace or an exploration was in a brief for this checkout, and the backend does not isolate. "
            "Read the diff, and then ask with diff_seen.",
            code="review_needed",
        )
    session.execute(update(Fix).where(Fix.sandbox_id == code_session.sandbox_id).values(needs_review=False))


def _queue(fixing: Fixing, session: Session, sandbox: Sandbox, fix: Fix, status: FixStatus) -> None:
    fix.status, fix.error_message, fix.full_run_id, sandbox.held_because = status, None, None, HELD
    if status == "verifying":
        fix.verification_run_id = None
    fixing.platform.jobs.enqueue(session, VERIFY_JOB, code_session_id=fix.code_session_id)
    announce(fixing.platform, session, sandbox)
