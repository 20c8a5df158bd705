"""Whether code sessions can run for a caller, and on what. Never a credential."""

from pilothouse.access.caller import Caller
from pilothouse.agents.providers.coding import is_connected
from pilothouse.sandboxes.code.credentials import RUNNERS, machine_login, runner_state, unsupported_because
from pilothouse.sandboxes.code.logins import login_state, settle
from pilothouse.sandboxes.code.schemas import CodeFacts, LoginState, RunnerState
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import live_sandboxes


def runner_states(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox) -> list[RunnerState]:
    """It may write, so call it outside a transaction."""
    login = settle(sandboxes, sandbox)
    return [runner_state(sandboxes, caller, sandbox, runner, login.status) for runner in RUNNERS]


def code_facts(sandboxes: Sandboxes, caller: Caller) -> CodeFacts:
    platform, settings = sandboxes.platform, sandboxes.platform.settings
    login = machine_login(sandboxes, caller.tenant_id) if settings.claude_code_auth == "local_login" else None
    logins = _logins(sandboxes, caller) if settings.claude_code_auth == "sandbox_login" else None
    has_key = is_connected(platform, caller.tenant_id, "claude_code")
    runners = [each for each in RUNNERS if not unsupported_because(sandboxes, settings.sandbox_service, each)]
    is_off = sandboxes.unavailable_to(caller.tenant_id)
    return CodeFacts(
        claude_code_auth=settings.claude_code_auth,
        claude_code_connected=login.logged_in if login else has_key or any(each.logged_in for each in logins or []),
        claude_code_login=login,
        claude_code_sandboxes=logins,
        code_sessions_supported="claude_code" in runners and not is_off,
        codex_connected=is_connected(platform, caller.tenant_id, "codex"),
        code_runners=[] if is_off else runners,
    )


def _logins(sandboxes: Sandboxes, caller: Caller) -> list[LoginState]:
    if not caller.has_scope("runs:read"):
        return []
    with sandboxes.platform.database.read(caller.tenant_id) as session:
        found = session.scalars(live_sandboxes().where(Sandbox.status == "ready")).all()
    return [login_state(sandboxes, caller, sandbox).model_copy(update={"authorize_url": None}) for sandbox in found]
