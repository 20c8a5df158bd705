"""A person's own Claude subscription, signed in inside one sandbox. While it is there, the sandbox is theirs."""

import re
from datetime import timedelta

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.providers.coding import refuse_subscription_token
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Forbidden, Invalid
from pilothouse.sandboxes.code.backend import LoginFlow, LoginStatus, RunsCode, SignsInToClaude
from pilothouse.sandboxes.code.credentials import HELD_BY_ANOTHER, runner_state, unsupported_because, user_of
from pilothouse.sandboxes.code.models import ClaudeLogin
from pilothouse.sandboxes.code.records import active_code_session, cancel
from pilothouse.sandboxes.code.schemas import LoginState
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import (
    announce,
    find_sandbox,
    load_sandbox,
    require_ready,
    sandbox_to_command,
    session_of,
)

SETTLE_JOB = "sandboxes.settle_login"
UNDER_WAY = ("starting", "awaiting_code", "verifying")
EXPIRED = "The sign-in was not finished in time. Start it again."


def start_login(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> LoginState:
    platform, limit = sandboxes.platform, sandboxes.platform.settings.claude_code_login_timeout
    sandbox, user = _own_sandbox(sandboxes, caller, sandbox_id)
    sandboxes.require_running(caller, sandbox)
    backend = _signing_backend(sandboxes, sandbox)
    with platform.database.write(caller.tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        require_ready(sandbox)
        if sandbox.claude_login_user_id:
            raise Conflict("This sandbox has a Claude login or a sign-in already. End that first.", code="login_held")
        if active_code_session(session, sandbox_id):
            raise Conflict("A code session is running here. Sign in once it has ended.", code="code_session_running")
        sandbox.claude_login_user_id = user
        login = ClaudeLogin(tenant_id=caller.tenant_id, sandbox_id=sandbox_id, user_id=user, status="starting")
        login.error_message, login.expires_at = None, now() + limit
        session.merge(login)
        platform.jobs.enqueue_at(session, login.expires_at + timedelta(seconds=1), SETTLE_JOB, sandbox_id=sandbox_id)
        announce(platform, session, sandbox)
    try:
        backend.start_claude_login(session_of(platform, sandbox), limit.total_seconds())
    except Exception:
        _end(sandboxes, sandbox, login, "failed", "The sign-in could not be started.")
        raise
    return login_state(sandboxes, caller, sandbox)


def submit_code(sandboxes: Sandboxes, caller: Caller, sandbox_id: str, code: str) -> LoginState:
    sandbox, _ = _own_sandbox(sandboxes, caller, sandbox_id)
    backend, code = _signing_backend(sandboxes, sandbox), code.strip("\ufeff\u200b\xa0 \t\r\n")
    refuse_subscription_token(code)
    if not re.fullmatch(r"[!-~]+", code):
        raise Invalid("Paste the code as Claude's page shows it: one word, with no space or line break.")
    given = session_of(sandboxes.platform, sandbox)
    if not (sandbox.claude_login_user_id and backend.submit_claude_login_code(given, code)):
        raise Conflict("No sign-in is waiting for a code. Start one again.", code="login_not_waiting")
    return login_state(sandboxes, caller, sandbox)


def disconnect(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> LoginState:
    sandbox, _ = _own_sandbox(sandboxes, caller, sandbox_id)
    log_out(sandboxes, sandbox)
    return login_state(sandboxes, caller, load_sandbox(sandboxes.platform, caller.tenant_id, sandbox_id))


def log_out(sandboxes: Sandboxes, sandbox: Sandbox) -> None:
    if sandbox.claude_login_user_id and (login := _login_of(sandboxes, sandbox)):
        _end(sandboxes, sandbox, login, "cancelled" if login.status in UNDER_WAY else "disconnected")


def read_login(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> LoginState:
    caller.require_scope("runs:read")
    return login_state(sandboxes, caller, load_sandbox(sandboxes.platform, caller.tenant_id, sandbox_id))


def login_state(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox) -> LoginState:
    flow, login = settle(sandboxes, sandbox), _login_of(sandboxes, sandbox)
    is_held, is_own = sandbox.claude_login_user_id is not None, login is not None and login.user_id == user_of(caller)
    state = LoginState(
        sandbox_id=sandbox.id,
        repository=sandbox.repository,
        status=flow.status if is_held else "disconnected",
        logged_in=is_own and flow.status == "connected",
        owned_by_you=is_held and is_own,
        held_by_another=is_held and not is_own,
        credential_mode=runner_state(sandboxes, caller, sandbox, "claude_code", flow.status).credential_mode,
    )
    if login and is_own:
        state.error_message = login.error_message
        if not is_held:
            state.status = LoginFlow.model_validate({"status": login.status}).status
        elif flow.status in UNDER_WAY:
            state.expires_at = login.expires_at
            state.authorize_url = flow.authorize_url if caller.may("run_commands", sandbox) else None
    return state


def settle(sandboxes: Sandboxes, sandbox: Sandbox) -> LoginFlow:
    """Asks the backend, and frees the sandbox of a sign-in that has come to nothing."""
    if not sandbox.claude_login_user_id or not (login := _login_of(sandboxes, sandbox)):
        return LoginFlow(status="disconnected")
    backend, flow = sandboxes.backend_of(sandbox), LoginFlow(status="failed")
    if isinstance(backend, SignsInToClaude):
        flow = backend.claude_login_status(session_of(sandboxes.platform, sandbox))
    if flow.status == "disconnected" and login.status == "starting":
        flow = LoginFlow(status="starting")  # The sandbox is claimed a moment before the backend hears of it.
    if flow.status == "expired" or (flow.status in UNDER_WAY and login.expires_at <= now()):
        flow = LoginFlow(status="expired", error=EXPIRED)
    if flow.status not in (*UNDER_WAY, "connected"):
        _end(sandboxes, sandbox, login, flow.status, flow.error)
    elif flow.status != login.status:
        with sandboxes.platform.database.write(sandbox.tenant_id) as session:
            if held := _still_held(session, login):
                held[1].status = flow.status
                announce(sandboxes.platform, session, held[0])
    return flow


def _end(
    sandboxes: Sandboxes, sandbox: Sandbox, login: ClaudeLogin, status: LoginStatus, error: str | None = None
) -> None:
    platform, backend = sandboxes.platform, sandboxes.backend_of(sandbox)
    with platform.database.write(sandbox.tenant_id) as session:
        if not (held := _still_held(session, login)):
            return
        running = active_code_session(session, sandbox.id)
        running = running if running and running.credential_mode == "sandbox_login" else None
        if running and status != "failed":
            cancel(sandboxes, session, held[0], running, "The Claude login that it ran on was ended.")
    given = session_of(platform, sandbox)
    if running and isinstance(backend, RunsCode):
        backend.cancel_code_session(given, running.id)  # Or it could write its credentials again.
    if isinstance(backend, SignsInToClaude):
        backend.claude_logout(given)  # The hold lasts for as long as the login is there.
    with platform.database.write(sandbox.tenant_id) as session:
        if held := _still_held(session, login):
            locked, login = held
            locked.claude_login_user_id, login.status, login.error_message = None, status, error
            announce(platform, session, locked)
            sandbox.claude_login_user_id = None


def _still_held(session: Session, seen: ClaudeLogin) -> tuple[Sandbox, ClaudeLogin] | None:
    sandbox = find_sandbox(session, seen.sandbox_id, lock=True)
    login = session.get_one(ClaudeLogin, seen.sandbox_id)
    return (sandbox, login) if sandbox.claude_login_user_id and login.expires_at == seen.expires_at else None


def _login_of(sandboxes: Sandboxes, sandbox: Sandbox) -> ClaudeLogin | None:
    with sandboxes.platform.database.read(sandbox.tenant_id) as session:
        return session.get(ClaudeLogin, sandbox.id)


def _own_sandbox(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> tuple[Sandbox, str]:
    sandbox = sandbox_to_command(sandboxes.platform, caller, sandbox_id)
    if (user := user_of(caller)) is None:
        raise Forbidden("A Claude login belongs to a person. Sign in to the console first.", code="user_required")
    settle(sandboxes, sandbox)
    if sandbox.claude_login_user_id not in (None, user):
        raise Conflict(HELD_BY_ANOTHER, code="login_held")
    return sandbox, user


def _signing_backend(sandboxes: Sandboxes, sandbox: Sandbox) -> SignsInToClaude:
    backend, reason = sandboxes.backend_of(sandbox), unsupported_because(sandboxes, sandbox.backend, "claude_code")
    if sandboxes.platform.settings.claude_code_auth != "sandbox_login":
        reason = "Signing in inside a sandbox is off. Set PILOTHOUSE_CLAUDE_CODE_AUTH=sandbox_login to turn it on."
    if reason or not isinstance(backend, SignsInToClaude):
        raise Invalid(str(reason), code="unsupported")
    return backend
