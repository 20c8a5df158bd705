"""Starts a code session on a fix item, or on a fix that is tried again."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Conflict, Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.run_reading import OpenRun, fixes_of, open_run
from pilothouse.evaluations.running.starting import plan_checked_run
from pilothouse.projects.fixing.acting import remember_caller
from pilothouse.projects.fixing.brief import first_brief, retry_brief, tools_involved
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.linking import require_linked
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.places import likely_places
from pilothouse.projects.fixing.records import announce_fix, find_fix, holds_unseen_work
from pilothouse.projects.fixing.sameness import (
    require_same_scenarios,
    require_same_scoring,
    scenarios_now,
    selection_for,
)
from pilothouse.projects.fixing.schemas import NamedItem, NewSession
from pilothouse.projects.models import Project
from pilothouse.sandboxes.backend import RefreshesRuntime, SandboxBackend
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.code.starting import start_code_session
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import require_ready
from pilothouse.scoring.report import FixItem

# The keys of a scenario's metadata that say that someone outside the team may have written its text.
OUTSIDE_ORIGINS = frozenset(["from_trace", "from_exploration"])


def start_session(fixing: Fixing, caller: Caller, sandbox_id: str, new: NewSession) -> CodeSession:
    if new.prompt is not None and not new.is_fix:
        return start_code_session(fixing.sandboxes, caller, sandbox_id, new.prompt, new.runner, new.model)
    sandbox = fixing.sandboxes.sandbox_to_run_in(caller, sandbox_id)
    require_ready(sandbox)
    fix, prompt = _drafted(fixing, caller, sandbox, new)

    def keep(session: Session, sandbox: Sandbox, code_session: CodeSession) -> None:
        require_linked(session, fix.evaluation_id, sandbox)
        fix.code_session_id = code_session.id
        remember_caller(fixing, fix, caller)
        session.add(fix)
        announce_fix(fixing.platform, session, fix)

    return start_code_session(fixing.sandboxes, caller, sandbox.id, prompt, new.runner, new.model, alongside=keep)


def hindrance(opened: OpenRun, backend: SandboxBackend) -> str | None:
    if opened.evaluation.kind != "scenario":
        return "This evaluation samples recorded answers, so it has no scenarios with which to verify a fix."
    if opened.run.status != "complete":
        return "A fix starts from a run that is complete."
    if not isinstance(backend, RefreshesRuntime):
        return "The sandbox's backend cannot restart an app, so a fix could not be verified."
    return None


def _drafted(fixing: Fixing, caller: Caller, sandbox: Sandbox, new: NewSession) -> tuple[Fix, str]:
    backend = fixing.sandboxes.backend_of(sandbox)
    previous, run = _origin(fixing, caller, new)
    with open_run(fixing.evaluations, caller, run.evaluation_id, run.id) as opened:
        if reason := hindrance(opened, backend):
            raise Invalid(reason, code="fix_unavailable")
        item = previous.fix_item if previous else _item(fixing, opened, new.fix_item or 0)
        require_same_scenarios(opened.session, run, item, scenarios_now(opened.session, run.evaluation_id))
        tools, is_outside = tools_involved(opened, item), _is_from_outside(opened, item.scenario_keys)
    # Better refused now than after the session. But the attempt before may have left the app unable to answer.
    planned = plan_checked_run(fixing.evaluations, caller, run.evaluation_id, selection_for(run, item, sandbox.id))
    if planned.problems and not (previous and previous.sandbox_id == sandbox.id):
        raise planned.problems[0]
    require_same_scoring(run, planned.terms)
    fix = Fix(
        tenant_id=caller.tenant_id,
        sandbox_id=sandbox.id,
        evaluation_id=run.evaluation_id,
        run_id=run.id,
        item=item.model_dump(mode="json"),
        previous_code_session_id=previous and previous.code_session_id,
        status="implementing",
        needs_review=is_outside and not backend.isolates,
    )
    if previous:
        fix.brief = previous.brief
        prompt, adds_outside_text = _second_brief(fixing, caller, previous, sandbox)
        fix.needs_review |= adds_outside_text and not backend.isolates
        return fix, prompt
    places = likely_places(fixing.sandboxes, sandbox, planned.agent, tools)
    with open_run(fixing.evaluations, caller, run.evaluation_id, run.id) as opened:
        project = opened.session.scalar(select(Project).where(Project.agent_id == planned.agent.id))
        brief = first_brief(opened, item, places, project)
    fix.brief = fixing.platform.vault.scrubber(caller.tenant_id).scrub(brief)
    return fix, fix.brief


def _is_from_outside(opened: OpenRun, keys: Iterable[str]) -> bool:
    outside = {each.key for each in opened.figures.scenarios if each.metadata.keys() & OUTSIDE_ORIGINS}
    return not outside.isdisjoint(keys)


def _origin(fixing: Fixing, caller: Caller, new: NewSession) -> tuple[Fix | None, EvaluationRun]:
    with fixing.platform.database.read(caller.tenant_id) as session:
        previous = find_fix(session, new.previous_code_session_id) if new.previous_code_session_id else None
        run_id = previous.run_id if previous else storable(new.evaluation_run_id or "")
        run = session.scalar(select(EvaluationRun).where(EvaluationRun.id == run_id))
    if run is None:
        raise NotFound("There is no such run of an evaluation.")
    if previous and new.evaluation_run_id not in (None, run.id):
        raise Invalid("previous_code_session_id: That session worked on another run.")
    if previous and previous.status in ("implementing", "verifying", "running_suite"):
        raise Conflict("That attempt is still under way. Wait until it has ended.", code="fix_under_way")
    return previous, run


def _item(fixing: Fixing, opened: OpenRun, named: NamedItem | int) -> FixItem:
    if isinstance(named, int):
        found = fixes_of(fixing.evaluations, opened)[named : named + 1]
    else:
        only = named.models[0] if len(named.models) == 1 else None
        found = [item for item in fixes_of(fixing.evaluations, opened, only) if _is_named(item, named)]
    if not found:
        raise Invalid("fix_item: This run has no such fix item. Read its fix_items again.")
    return found[0]


def _is_named(item: FixItem, named: NamedItem) -> bool:
    lists = ((named.scenario_keys, item.scenario_keys), (named.models, item.models))
    is_same = item.fault == named.fault if item.kind == "fault" else item.quote == named.quote
    return item.kind == named.kind and is_same and all(not given or set(given) == set(own) for given, own in lists)


def _second_brief(fixing: Fixing, caller: Caller, previous: Fix, sandbox: Sandbox) -> tuple[str, bool]:
    """With whether it adds text from outside: a diff that nobody has seen, or another scenario that failed."""
    with fixing.platform.database.read(caller.tenant_id) as session:
        diff = session.get_one(CodeSession, previous.code_session_id).diff
        is_unseen = holds_unseen_work(session, previous.sandbox_id)
    outcome = None if previous.status == "verified" else previous.error_message
    is_in_checkout = previous.sandbox_id == sandbox.id
    # The full run also tells of what the attempt broke.
    if not (run_id := previous.full_run_id or previous.verification_run_id):
        return retry_brief(previous.brief, diff, outcome, None, is_in_checkout=is_in_checkout), is_unseen
    with open_run(fixing.evaluations, caller, previous.evaluation_id, run_id) as verification:
        failed = (result.scenario_key for result in verification.figures.results if result.status != "passed")
        brief = retry_brief(previous.brief, diff, outcome, verification, is_in_checkout=is_in_checkout)
        return brief, is_unseen or _is_from_outside(verification, failed)
