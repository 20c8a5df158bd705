"""Asks for a code session, or for one to stop. A job does the rest."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.database import new_id
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.core.text import storable
from pilothouse.sandboxes.code.backend import Runner
from pilothouse.sandboxes.code.credentials import HELD_BY_ANOTHER, runner_state, user_of
from pilothouse.sandboxes.code.logins import settle
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.code.records import active_code_session, announce_code, cancel, find_code_session
from pilothouse.sandboxes.code.running import RUN_JOB
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox, require_ready, sandbox_to_command

ONE_AT_A_TIME = "A code session is still running in this sandbox. Wait for it to stop, or cancel it."


def start_code_session(
    sandboxes: Sandboxes,
    caller: Caller,
    sandbox_id: str,
    prompt: str,
    runner: Runner = "claude_code",
    model: str | None = None,
    *,
    alongside: Callable[[Session, Sandbox, CodeSession], None] | None = None,
) -> CodeSession:
    """`alongside` is called in the transaction that queues it, and may refuse by raising."""
    platform = sandboxes.platform
    sandbox = sandboxes.sandbox_to_run_in(caller, sandbox_id)
    require_ready(sandbox)
    state = runner_state(sandboxes, caller, sandbox, runner, settle(sandboxes, sandbox).status)
    if state.refusal:
        raise (Conflict if state.code == "login_held" else Invalid)(state.refusal, code=state.code)
    code_session = CodeSession(
        id=new_id(),
        sandbox_id=sandbox_id,
        runner=runner,
        model=model,
        credential_mode=state.credential_mode,
        prompt=storable(platform.vault.scrubber(caller.tenant_id).scrub(prompt)),
        actor_id=user_of(caller),
        started_by=caller.label and storable(caller.label),
    )
    with platform.database.write(caller.tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        require_ready(sandbox)
        if sandbox.claude_login_user_id not in (None, code_session.actor_id):
            raise Conflict(HELD_BY_ANOTHER, code="login_held")
        if active_code_session(session, sandbox_id):
            raise Conflict(ONE_AT_A_TIME, code="code_session_running")
        if sandbox.held_because:
            raise Conflict(sandbox.held_because, code="sandbox_held")
        session.add(code_session)
        session.flush()
        if alongside:
            alongside(session, sandbox, code_session)
        platform.jobs.enqueue(session, RUN_JOB, sandbox_id=sandbox_id, code_session_id=code_session.id)
        announce_code(platform, session, code_session)
    caller.record_usage("execution")
    return code_session


def cancel_code_session(sandboxes: Sandboxes, caller: Caller, sandbox_id: str, code_session_id: str) -> CodeSession:
    """One that has ended stays as it is."""
    platform = sandboxes.platform
    sandbox_to_command(platform, caller, sandbox_id)
    with platform.database.write(caller.tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        code_session = find_code_session(session, sandbox_id, code_session_id)
        cancel(sandboxes, session, sandbox, code_session)
    return code_session
