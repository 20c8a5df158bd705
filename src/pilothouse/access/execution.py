"""The checks before anything calls a model or a tool."""

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Scope
from pilothouse.core.errors import Forbidden
from pilothouse.core.settings import Settings

EXECUTION_IS_OFF = "Running agents is turned off on this console. Set PILOTHOUSE_EXECUTION_ENABLED=true to turn it on."


def require_execution_enabled(settings: Settings) -> None:
    if not settings.execution_enabled:
        raise Forbidden(EXECUTION_IS_OFF, code="execution_disabled")


def require_execution(
    settings: Settings, caller: Caller, subject: object | None = None, scope: Scope = "workflows:run"
) -> None:
    """Permission, the switch and the quota. Record the usage `execution` once the work is under way."""
    caller.require("run_agents", subject, scope=scope)
    require_execution_enabled(settings)
    caller.check_quota("execution")
