"""A run's fixes, and the checkouts in which another could start."""

from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from pilothouse.access.caller import Caller
from pilothouse.evaluations.records import find_run, require_reading
from pilothouse.evaluations.run_reading import open_run
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.linking import link_of
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.proof import proof_of
from pilothouse.projects.fixing.queueing import NOTHING_CHANGED
from pilothouse.projects.fixing.records import find_fix, is_outdated
from pilothouse.projects.fixing.schemas import FixList, FixRow, SandboxForFix
from pilothouse.projects.fixing.starting import hindrance
from pilothouse.sandboxes.code.availability import runner_states
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.code.reading import code_session_row
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import backend_facts, sandbox_row
from pilothouse.sandboxes.records import find_sandbox, live_sandboxes

MOST_FIXES = 100


def list_fixes(fixing: Fixing, caller: Caller, evaluation_id: str, run_id: str) -> FixList:
    caller.require_scope("runs:read")
    live = live_sandboxes()
    with open_run(fixing.evaluations, caller, evaluation_id, run_id) as opened:
        session = opened.session
        if link := link_of(session, opened.evaluation.id):
            live = live.where(Sandbox.repository == link.repository)
        found = session.scalars(live).all()
        sandboxes = sorted(found, key=lambda each: not (link and link.project_id == each.project_id))
        own = select(Fix).where(Fix.run_id == opened.run.id).order_by(Fix.created_at.desc()).limit(MOST_FIXES)
        fixes = [fix_row(fixing, session, fix) for fix in session.scalars(own).all()]
        reason = hindrance(opened, fixing.sandboxes.backend)
    checkouts = [
        SandboxForFix.model_construct(**dict(sandbox_row(each)), runners=runner_states(fixing.sandboxes, caller, each))
        for each in sandboxes
    ]
    backend = backend_facts(fixing.sandboxes, caller.tenant_id)
    return FixList(link=link, sandboxes=checkouts, backend=backend, unavailable_because=reason, fixes=fixes)


def read_fix(fixing: Fixing, caller: Caller, sandbox_id: str, code_session_id: str) -> FixRow:
    require_reading(caller)
    with fixing.platform.database.read(caller.tenant_id) as session:
        return fix_row(fixing, session, find_fix(session, code_session_id, sandbox_id))


def fix_row(fixing: Fixing, session: Session, fix: Fix) -> FixRow:
    base = find_run(session, fix.evaluation_id, fix.run_id)
    code_session = session.get_one(CodeSession, fix.code_session_id, options=[defer(CodeSession.diff)])
    return FixRow(
        code_session=code_session_row(code_session),
        sandbox=sandbox_row(find_sandbox(session, fix.sandbox_id)),
        fix_item=fix.fix_item,
        previous_code_session_id=fix.previous_code_session_id,
        status=fix.status,
        error_message=fix.error_message,
        can_verify=code_session.status == "succeeded" and fix.error_message != NOTHING_CHANGED,
        outdated=is_outdated(session, code_session),
        verification=proof_of(fixing.evaluations, session, base, fix.verification_run_id),
        full_suite=proof_of(fixing.evaluations, session, base, fix.full_run_id),
        created_at=fix.created_at,
    )
