"""The functions by which a host app decides who gets in and what they may do."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from starlette.requests import Request

from pilothouse.core.errors import Misconfigured


class LocalOnly:
    """No sign-in, and only requests from this machine. For development."""


class KeysOnly:
    """Nobody signs in, so every request needs an API key."""


class Members:
    """People sign in to the console itself, and have roles. Programs need an API key."""


class LocalUntilFirstMember(Members):
    """What `pilothouse serve` is on loopback: local, until it sees that `pilothouse users create` has run."""

    is_local = True
    trusted_until = 0.0


Auth = Callable[[Request], Any] | LocalOnly | KeysOnly | Members

_CALLED_IN_THREADS = (
    "permission_checker",
    "members_resolver",
    "quota_checker",
    "usage_recorder",
    "usage_resolver",
    "provider_credentials_resolver",
    "scenario_evaluation_adapter_resolver",
    "trace_retention",
    "exploration_preselect_limit",
)


@dataclass(frozen=True, kw_only=True)
class Hooks:
    auth: Auth
    tenant_resolver: Callable[[Any], Any] | None = None
    actor_resolver: Callable[[str], Any] | None = None
    members_resolver: Callable[[str], Iterable[Any]] | None = None
    permission_checker: Callable[[Any, str, Any], Any] | None = None
    quota_checker: Callable[[str, str], bool | str | None] | None = None
    usage_recorder: Callable[[str, str, int], None] | None = None
    usage_resolver: Callable[[str], Mapping[str, Any] | None] | None = None
    provider_credentials_resolver: Callable[[str, str, Any], Any] | None = None
    scenario_evaluation_adapter_resolver: Callable[[Any], Any] | None = None
    trace_retention: Callable[[str], timedelta | None] | None = None
    exploration_preselect_limit: Callable[[str], int | None] | None = None
    sandbox_backends: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        is_ours = isinstance(self.auth, LocalOnly | KeysOnly | Members)
        if inspect.isclass(self.auth) or not (callable(self.auth) or is_ours):
            raise Misconfigured(
                "auth must be a function that takes the request and returns the signed-in user or None, "
                "or Members() for the console's own sign-in, or LocalOnly() for development."
            )
        for name in _CALLED_IN_THREADS:
            if inspect.iscoroutinefunction(getattr(self, name)):
                raise Misconfigured(f"{name} is called in a worker thread, so make it a plain function, not async.")
