"""The job that runs a code session: it records the events, holds the time limit, and stops the CLI when asked."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from pilothouse.access.execution import require_execution_enabled
from pilothouse.agents.providers.coding import CODING_AGENTS, key_variables
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, Overloaded, PilothouseError
from pilothouse.core.outages import patiently
from pilothouse.sandboxes.code.backend import CodeOutcome, CodeRequest, CredentialMode, Runner, RunsCode
from pilothouse.sandboxes.code.credentials import unsupported_because
from pilothouse.sandboxes.code.diffs import Diff, diff_of
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.code.recording import Recorder, scrub_code_text
from pilothouse.sandboxes.code.records import announce_code, find_code_session, finish
from pilothouse.sandboxes.code.streams import Summary
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox, require_ready, session_of

logger = logging.getLogger(__name__)

RUN_JOB = "sandboxes.code_session"
WATCH_SECONDS = 0.2
LONGEST_ERROR = 2000
CUT_OFF = "The console stopped while this session was running. What it had changed is still in the checkout."
SANDBOX_STOPPED = "Its sandbox was stopped."


@dataclass
class _Ending:
    summary: Summary
    error: str | None
    exit_status: int | None = None
    diff: Diff | None = None


def run_code_session(sandboxes: Sandboxes, tenant_id: str, job: dict[str, Any]) -> None:
    platform = sandboxes.platform
    with platform.database.write(tenant_id) as session:
        sandbox = find_sandbox(session, job["sandbox_id"], lock=True)
        code_session = find_code_session(session, sandbox.id, job["code_session_id"])
        if code_session.finished_at:
            return
        if is_first_try := code_session.started_at is None:
            code_session.status, code_session.started_at = "running", now()
            announce_code(platform, session, code_session)
    try:
        ending = _run(sandboxes, sandbox, code_session) if is_first_try else _clear_up(sandboxes, sandbox, code_session)
    except Invalid as refusal:
        ending = _Ending(Summary(), refusal.message)
    patiently(_record, sandboxes, code_session, ending)


def _clear_up(sandboxes: Sandboxes, sandbox: Sandbox, code_session: CodeSession) -> _Ending:
    """Never run again: it has edited files and spent money."""
    backend = sandboxes.backend_of(sandbox)
    if isinstance(backend, RunsCode):
        backend.cancel_code_session(session_of(sandboxes.platform, sandbox), code_session.id)
    return _Ending(Summary(), CUT_OFF, diff=diff_of(sandboxes, sandbox, None))


def _run(sandboxes: Sandboxes, sandbox: Sandbox, code_session: CodeSession) -> _Ending:
    platform, backend = sandboxes.platform, cast(RunsCode, sandboxes.backend_of(sandbox))
    settings, label = platform.settings, CODING_AGENTS[code_session.runner].label
    stopping, recorder, given = threading.Event(), Recorder(platform, code_session), session_of(platform, sandbox)
    request = _request(sandboxes, sandbox, code_session, stopping)
    running: Future[CodeOutcome] = Future()

    def run() -> None:
        try:
            running.set_result(backend.run_code_session(given, request, recorder.add))
        except Exception as error:
            message = scrub_code_text(given.scrubber, f"{type(error).__name__}: {error}")
            logger.error("The code session %s failed in its backend. %s", request.id, message)
            running.set_result(CodeOutcome(-1, f"The backend {sandbox.backend} raised {message}"))

    # A daemon, so that a console that is stopping does not wait for the session.
    threading.Thread(target=run, name="pilothouse-code-session", daemon=True).start()
    limit = settings.codex_timeout if request.runner == "codex" else settings.claude_code_timeout
    deadline, is_late = time.monotonic() + limit.total_seconds(), False
    while not wait([running], WATCH_SECONDS).done:
        is_late = time.monotonic() > deadline
        with suppress(Overloaded):
            recorder.save()
            if _is_cancelled(sandboxes, code_session):
                stopping.set()
        if is_late or stopping.is_set():
            stopping.set()
            backend.cancel_code_session(given, request.id)
    patiently(recorder.save, is_last=True)
    outcome = running.result()
    error = _too_long(label, request.runner, limit) if is_late else _failure(label, outcome, recorder.summary)
    diff = None if outcome.exit_status is None else patiently(diff_of, sandboxes, sandbox, outcome.diff)
    return _Ending(recorder.summary, error, outcome.exit_status, diff)


def _request(
    sandboxes: Sandboxes, sandbox: Sandbox, code_session: CodeSession, stopping: threading.Event
) -> CodeRequest:
    """Much may have changed while it was in the queue."""
    platform, runner, mode = sandboxes.platform, cast(Runner, code_session.runner), code_session.credential_mode
    try:
        require_execution_enabled(platform.settings)
        require_ready(sandbox)
        environment = key_variables(platform, sandbox.tenant_id, runner) if mode == "api_key" else {}
    except Overloaded:
        raise
    except PilothouseError as refusal:
        raise Invalid(refusal.message) from None
    is_off = sandboxes.unavailable_to(sandbox.tenant_id, sandbox.backend)
    if reason := is_off or unsupported_because(sandboxes, sandbox.backend, runner):
        raise Invalid(reason)
    is_own = sandbox.claude_login_user_id == code_session.actor_id
    if mode != "api_key" and (mode != platform.settings.claude_code_auth or (mode == "sandbox_login" and not is_own)):
        raise Invalid("The Claude login that it was to run on has ended. Start it again.")
    return CodeRequest(
        id=code_session.id,
        runner=runner,
        prompt=code_session.prompt,
        model=code_session.model,
        credential_mode=cast(CredentialMode, mode),
        environment=environment,
        is_cancelled=stopping.is_set,
    )


def _is_cancelled(sandboxes: Sandboxes, code_session: CodeSession) -> bool:
    with sandboxes.platform.database.read(code_session.tenant_id) as session:
        return session.get_one(CodeSession, code_session.id).status != "running"


def _too_long(label: str, runner: Runner, limit: timedelta) -> str:
    return f"{label} was stopped at its time limit of {limit.total_seconds():g} seconds, which {runner}_timeout sets."


def _failure(label: str, outcome: CodeOutcome, summary: Summary) -> str | None:
    if summary.error:
        return f"{label} failed: {summary.error}"
    if outcome.exit_status is None:
        return outcome.error or f"{label} did not start."
    if outcome.exit_status:
        return f"{label} exited with status {outcome.exit_status}.\n{outcome.error}".strip()
    return None if summary.has_ended else f"{label} exited without a result.\n{outcome.error}".strip()


def _record(sandboxes: Sandboxes, ran: CodeSession, ending: _Ending) -> None:
    platform, summary = sandboxes.platform, ending.summary
    error = ending.error and scrub_code_text(platform.vault.scrubber(ran.tenant_id), ending.error)
    if error and len(error) > LONGEST_ERROR:
        error = f"{error[: LONGEST_ERROR // 2]}…{error[-LONGEST_ERROR // 2 :]}"
    with platform.database.write(ran.tenant_id) as session:
        sandbox = find_sandbox(session, ran.sandbox_id, lock=True)
        stored = find_code_session(session, ran.sandbox_id, ran.id)
        if stored.finished_at:
            return
        if stored.status == "running":
            stored.status, stored.error_message = "failed" if error else "succeeded", error
        stored.exit_status, stored.result, stored.num_turns = ending.exit_status, summary.result, summary.num_turns
        stored.input_tokens, stored.output_tokens = summary.input_tokens, summary.output_tokens
        stored.total_cost_usd, stored.duration_ms = summary.total_cost_usd, summary.duration_ms
        if stored.duration_ms is None and ending.exit_status is not None and ran.started_at:
            stored.duration_ms = (now() - ran.started_at).total_seconds() * 1000
        if ending.diff:
            stored.diff, stored.diff_truncated, stored.diff_error = ending.diff
        finish(sandboxes, session, sandbox, stored)
