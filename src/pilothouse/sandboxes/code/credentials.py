"""Which runners a backend has, and what each would authenticate with."""

from pilothouse.access.caller import Caller
from pilothouse.agents.providers.coding import CODING_AGENTS, is_connected
from pilothouse.sandboxes.code.backend import (
    MachineLogin,
    NamesRunners,
    Runner,
    RunsCode,
    SignsInToClaude,
    UsesMachineLogin,
)
from pilothouse.sandboxes.code.schemas import RunnerState
from pilothouse.sandboxes.feature import LOCAL, Sandboxes
from pilothouse.sandboxes.models import Sandbox

RUNNERS: tuple[Runner, ...] = ("claude_code", "codex")
OPERATOR = "local:operator"
HELD_BY_ANOTHER = (
    "Another member's Claude login is in this sandbox, so only they can run sessions here. Start your own."
)
NOT_LOGGED_IN = "Claude Code is not logged in on this machine. Run `claude auth login` as the console's user."


def user_of(caller: Caller) -> str | None:
    """Whom a login belongs to. A local console has one person, who has no id."""
    return caller.actor_id or (OPERATOR if caller.is_operator else None)


def unsupported_because(sandboxes: Sandboxes, backend_name: str, runner: Runner) -> str | None:
    backend, mode = sandboxes.backend_named(backend_name), sandboxes.platform.settings.claude_code_auth
    runners = backend.code_runners() if isinstance(backend, NamesRunners) else ["claude_code"]
    if not isinstance(backend, RunsCode) or runner not in runners:
        return f"The backend {backend_name} cannot run {CODING_AGENTS[runner].label}."
    if runner == "claude_code" and mode == "local_login" and backend_name != LOCAL:
        return (
            f"This machine's Claude login cannot be used on the backend {backend_name}. Set claude_code_auth=api_key."
        )
    if runner == "claude_code" and mode == "sandbox_login":
        if not isinstance(backend, SignsInToClaude):
            return f"The backend {backend_name} cannot sign in to Claude. Set claude_code_auth=api_key."
        if backend_name != LOCAL and not sandboxes.platform.settings.claude_code_hosted_login_enabled:
            return f"Signing in to Claude on the backend {backend_name} needs claude_code_hosted_login_enabled."
    return None


def machine_login(sandboxes: Sandboxes, tenant_id: str) -> MachineLogin:
    backend = sandboxes.backend
    is_on = sandboxes.platform.settings.sandbox_service == LOCAL and not sandboxes.unavailable_to(tenant_id)
    if is_on and isinstance(backend, UsesMachineLogin):
        return backend.machine_login()
    return MachineLogin(logged_in=False, auth_method=None)


def runner_state(
    sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, runner: Runner, login_status: str
) -> RunnerState:
    state = RunnerState(runner=runner, label=CODING_AGENTS[runner].label, credential_mode=None)
    mode = sandboxes.platform.settings.claude_code_auth if runner == "claude_code" else "api_key"
    holder = sandbox.claude_login_user_id
    if reason := unsupported_because(sandboxes, sandbox.backend, runner):
        state.code, state.refusal = "unsupported", reason
    elif holder and holder != user_of(caller):
        state.code, state.refusal = "login_held", HELD_BY_ANOTHER
    elif mode == "local_login":
        if machine_login(sandboxes, caller.tenant_id).logged_in:
            state.credential_mode = mode
        else:
            state.code, state.refusal = "not_connected", NOT_LOGGED_IN
    elif mode == "sandbox_login" and holder:
        if login_status == "connected":
            state.credential_mode = mode
        else:  # Whoever is signing in does not mean to spend on the organization's key.
            state.code, state.refusal = "not_connected", "Finish signing in to Claude first, or cancel the sign-in."
    elif is_connected(sandboxes.platform, caller.tenant_id, runner):
        state.credential_mode = "api_key"
    else:
        advice = "Sign in to Claude in this sandbox, or add" if mode == "sandbox_login" else "Add"
        state.code = "not_connected"
        state.refusal = f"{state.label} is not connected. {advice} an API key under Settings → Integrations."
    return state
