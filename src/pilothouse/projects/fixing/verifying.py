"""The job that restarts a changed app, replays scenarios on it, and lets go of the checkout."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.orm import Session

from pilothouse.access.execution import require_execution_enabled
from pilothouse.core.errors import Invalid, Overloaded, PilothouseError
from pilothouse.evaluations.figures import scenarios_of
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.evaluations.records import find_run
from pilothouse.evaluations.running.starting import cancel_evaluation_run, start_evaluation_run
from pilothouse.evaluations.terms import Terms
from pilothouse.projects.fixing import sameness
from pilothouse.projects.fixing.acting import remembered_caller
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.fingerprints import fingerprints
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.queueing import HELD, VERIFY_JOB
from pilothouse.projects.fixing.records import announce_fix, find_fix
from pilothouse.runs.errors import RunFailure
from pilothouse.sandboxes.backend import BootFailed, ReadsFiles
from pilothouse.sandboxes.booting import refresh_runtime
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import announce, find_sandbox, load_sandbox, require_ready, session_of

logger = logging.getLogger(__name__)

# A job waits only this long before it hands on to the next, so that a console that is closing is not held up.
LOOKS_IN_A_JOB, SECONDS_BETWEEN_LOOKS = 15, 0.2


def verify(fixing: Fixing, tenant_id: str, job: dict[str, Any]) -> None:
    with fixing.platform.database.read(tenant_id) as session:
        fix = find_fix(session, job["code_session_id"])
    if fix.status not in ("verifying", "running_suite"):
        return
    try:
        run_id = fix.full_run_id if fix.status == "running_suite" else fix.verification_run_id
        run = _watched(fixing, fix, run_id or _launch(fixing, fix))
    except Overloaded:
        raise
    except BootFailed as failure:
        _settle(fixing, fix, f"The app did not start again on the changes. {failure}")
    except (PilothouseError, RunFailure) as refusal:
        _settle(fixing, fix, refusal.message)
    except Exception:
        logger.exception("The fix of the code session %s could not be verified.", fix.code_session_id)
        _settle(fixing, fix, "Something went wrong in the console, whose log has the cause.")
    else:
        if run.status in UNFINISHED:
            with fixing.platform.database.write(tenant_id) as session:
                fixing.platform.jobs.enqueue(session, VERIFY_JOB, **job)
        elif run.status == "complete":
            _settle(fixing, fix, None)
        else:
            _settle(fixing, fix, run.error_message or f"Run #{run.number} was cancelled.")


def _launch(fixing: Fixing, fix: Fix) -> str:
    platform, item, is_full = fixing.platform, fix.fix_item, fix.status == "running_suite"
    require_execution_enabled(platform.settings)
    with platform.database.read(fix.tenant_id) as session:
        base = find_run(session, fix.evaluation_id, fix.run_id)
        sameness.require_same_scenarios(session, base, item, sameness.scenarios_now(session, fix.evaluation_id))
    caller = remembered_caller(fixing, fix)
    if not is_full:
        _restart(fixing, fix)
    selection = sameness.selection_for(base, item, fix.sandbox_id, is_full=is_full)
    origin = {"fix": {"code_session_id": fix.code_session_id, "run_id": fix.run_id}}
    run = start_evaluation_run(fixing.evaluations, caller, fix.evaluation_id, selection, origin=origin)
    try:
        # The run has its own copy of the scenarios, which no edit can now reach.
        with platform.database.read(fix.tenant_id) as session:
            if not is_full:
                sameness.require_same_scenarios(session, base, item, scenarios_of(session, run))
        sameness.require_same_scoring(base, Terms.model_validate(run.terms))
    except PilothouseError:
        cancel_evaluation_run(fixing.evaluations, caller, fix.evaluation_id, run.id)
        raise
    with _changing(fixing, fix) as (_, _, stored):
        setattr(stored, "full_run_id" if is_full else "verification_run_id", run.id)
    return run.id


def _restart(fixing: Fixing, fix: Fix) -> None:
    sandbox = load_sandbox(fixing.platform, fix.tenant_id, fix.sandbox_id)
    require_ready(sandbox)
    if reason := fixing.sandboxes.unavailable_to(sandbox.tenant_id, sandbox.backend):
        raise Invalid(reason)
    if isinstance(backend := fixing.sandboxes.backend_of(sandbox), ReadsFiles):
        given = session_of(fixing.platform, sandbox)
        sameness.require_suites_untouched(changes := backend.changed_files(given))
        files = fingerprints(backend, given, (file.path for file in changes.files))
        with _changing(fixing, fix) as (_, _, stored):
            stored.verified_files = files
    refresh_runtime(fixing.sandboxes, fix.tenant_id, sandbox.id)


def _watched(fixing: Fixing, fix: Fix, run_id: str) -> EvaluationRun:
    for _ in range(LOOKS_IN_A_JOB):
        time.sleep(SECONDS_BETWEEN_LOOKS)
        with fixing.platform.database.read(fix.tenant_id) as session:
            run = find_run(session, fix.evaluation_id, run_id)
        if run.status not in UNFINISHED:
            break
    return run


def _settle(fixing: Fixing, fix: Fix, failure: str | None) -> None:
    """A full run that fails takes nothing from the verification before it."""
    with _changing(fixing, fix) as (session, sandbox, stored):
        stored.status = "failed" if failure and fix.status == "verifying" else "verified"
        stored.error_message, stored.sealed_actor = failure, None
        if sandbox.held_because == HELD:
            sandbox.held_because = None
        announce(fixing.platform, session, sandbox)


@contextmanager
def _changing(fixing: Fixing, fix: Fix) -> Iterator[tuple[Session, Sandbox, Fix]]:
    with fixing.platform.database.write(fix.tenant_id) as session:
        sandbox = find_sandbox(session, fix.sandbox_id, lock=True)
        stored = find_fix(session, fix.code_session_id)
        yield session, sandbox, stored
        announce_fix(fixing.platform, session, stored)
