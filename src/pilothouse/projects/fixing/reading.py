"""A run's fixes, and the checkouts in which another could start."""

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session, defer

from pilothouse.access.caller import Caller
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.records import find_run, require_reading
from pilothouse.evaluations.run_reading import open_run
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.linking import link_of
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.proof import proofs_of
from pilothouse.projects.fixing.records import find_fix, has_later_session
from pilothouse.projects.fixing.schemas import FixList, FixRow, SandboxForFix
from pilothouse.projects.fixing.starting import hindrance
from pilothouse.sandboxes.code.availability import runner_states
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.code.reading import code_session_row
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import backend_facts, sandbox_row
from pilothouse.sandboxes.records import live_sandboxes, may_read_code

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
        fixes = _rows(fixing, caller, session, opened.run)
        reason = hindrance(opened, fixing.sandboxes.backend)
    checkouts = [
        SandboxForFix.model_construct(**dict(sandbox_row(each)), runners=runner_states(fixing.sandboxes, caller, each))
        for each in sandboxes
    ]
    backend = backend_facts(fixing.sandboxes, caller.tenant_id)
    return FixList(link=link, sandboxes=checkouts, backend=backend, unavailable_because=reason, fixes=fixes)


def read_fix(fixing: Fixing, caller: Caller, code_session_id: str) -> FixRow:
    require_reading(caller)
    with fixing.platform.database.read(caller.tenant_id) as session:
        fix = find_fix(session, code_session_id)
        return fix_row(fixing, caller, session, fix, find_run(session, fix.evaluation_id, fix.run_id))


def fix_row(fixing: Fixing, caller: Caller, session: Session, fix: Fix, base: EvaluationRun) -> FixRow:
    return _rows(fixing, caller, session, base, Fix.code_session_id == fix.code_session_id)[0]


def _rows(
    fixing: Fixing, caller: Caller, session: Session, base: EvaluationRun, *only: ColumnElement[bool]
) -> list[FixRow]:
    """Newest first. `base` is the run that found the fault."""
    query = (
        select(Fix, CodeSession, Sandbox, CodeSession.diff != "", has_later_session())
        .join(CodeSession, CodeSession.id == Fix.code_session_id)
        .join(Sandbox, Sandbox.id == Fix.sandbox_id)
        .where(Fix.run_id == base.id, *only)
        .options(defer(Fix.brief), defer(Fix.verified_files), defer(CodeSession.diff))
    )
    found = session.execute(query.order_by(Fix.created_at.desc()).limit(MOST_FIXES)).all()
    run_ids = [run_id for fix, *_ in found for run_id in (fix.verification_run_id, fix.full_run_id) if run_id]
    proofs = proofs_of(fixing.evaluations, session, base, run_ids)
    readable = {sandbox for sandbox in {each[2] for each in found} if may_read_code(caller, sandbox)}
    return [
        FixRow(
            code_session=code_session_row(code_session, shows_code=sandbox in readable),
            sandbox=sandbox_row(sandbox),
            fix_item=fix.fix_item,
            previous_code_session_id=fix.previous_code_session_id,
            status=fix.status,
            # Unless its session succeeded, it is the session's own.
            error_message=fix.error_message if sandbox in readable or code_session.status == "succeeded" else None,
            can_verify=code_session.status == "succeeded" and bool(has_changes),
            outdated=is_outdated,
            verification=proofs.get(fix.verification_run_id or ""),
            full_suite=proofs.get(fix.full_run_id or ""),
            created_at=fix.created_at,
        )
        for fix, code_session, sandbox, has_changes, is_outdated in found
    ]
