"""What a console holds of sandboxes."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution_enabled
from pilothouse.access.hooks import Hooks
from pilothouse.access.platform import Platform
from pilothouse.access.reach import MACHINE_IS_OFF, may_reach_machine
from pilothouse.core.errors import Forbidden, Invalid, Misconfigured
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.backend import SandboxBackend
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.records import load_sandbox

if TYPE_CHECKING:
    from pilothouse.sandboxes.holding.holder import Holder

LOCAL = "local"
LOCAL_IS_OFF = (
    "Local sandboxes are off on this console, as they run a repository's code with the console's own privileges. "
    "Set PILOTHOUSE_LOCAL_SANDBOXES_ENABLED=true to turn them on."
)


class Sandboxes:
    """One for each process."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        # What other features must end before a sandbox goes. Each may be called more than once for one.
        self.before_release: list[Callable[[Sandbox], None]] = []
        # A project's spec as it is now, with its secrets. Asked each time that the app of one of its sandboxes starts.
        self.project_spec: Callable[[Sandbox], BootSpec] | None = None
        # From a code session's id and the paths being published, the proof for a description. It may raise `Invalid`.
        self.evidence: Callable[[Caller, Sandbox, str, Sequence[str]], str] | None = None
        # Patterns of the paths that a project's boot wrote in this checkout.
        self.install_paths: Callable[[Sandbox], Sequence[str]] = lambda sandbox: ()
        # From a tenant's id and a user's, the host's user if they still belong. For a publish's job.
        self.find_actor: Callable[[str, str], object | None] = lambda tenant_id, actor_id: None
        self.publishers_at_hand: dict[str, object] = {}
        # Called in the transaction that records a pull request's new state, its first included.
        self.after_pull_request_state: list[Callable[[Session, PullRequest], None]] = []
        # Called in the transaction that finishes a code session, however it ended, with its sandbox locked.
        self.after_code_session: list[Callable[[Session, Sandbox, CodeSession], None]] = []
        self._holder: Holder | None = None
        self._holding = threading.Lock()

    def start(self) -> None:
        """Answers other machines for the sandboxes that are here."""
        if self._is_held(self.platform.settings.sandbox_service) and not self.unavailable_because:
            self.holder()

    def close(self) -> None:
        if self._holder:
            self._holder.close()

    def holder(self) -> "Holder":
        from pilothouse.sandboxes.holding.holder import Holder

        with self._holding:
            self._holder = self._holder or Holder(self.platform)
            return self._holder

    def own_holder_id(self, sandbox: Sandbox) -> str | None:
        """For one that this process is about to check out."""
        return self.holder().id if self._is_held(sandbox.backend) else None

    def is_elsewhere(self, sandbox: Sandbox) -> bool:
        return sandbox.holder is not None and sandbox.holder != self.holder().id

    def backend_of(self, sandbox: Sandbox) -> SandboxBackend:
        if self.is_elsewhere(sandbox):
            return self.holder().backend_for(sandbox)
        return self.backend_named(sandbox.backend)

    def reachable(self, sandbox: Sandbox, url: str) -> str:
        """An address of the sandbox's app, as this process can reach it."""
        return self.holder().through_tunnel(sandbox, url) if self.is_elsewhere(sandbox) else url

    def tunnel_port(self, tenant_id: str, sandbox_id: str) -> int | None:
        """None if its app is reached at its own address."""
        sandbox = load_sandbox(self.platform, tenant_id, sandbox_id)
        return self.holder().tunnel_to(sandbox) if self.is_elsewhere(sandbox) else None

    @property
    def backend(self) -> SandboxBackend:
        """For new sandboxes."""
        return self.backend_named(self.platform.settings.sandbox_service)

    def backend_named(self, name: str) -> SandboxBackend:
        registered: SandboxBackend | None = (self.platform.hooks.sandbox_backends or {}).get(name)
        if registered is None and name != LOCAL:
            raise Invalid(f"This sandbox ran on the backend {name}, which the console no longer has.")
        return registered or self._local

    @property
    def unavailable_because(self) -> str | None:
        settings = self.platform.settings
        if settings.sandbox_service == LOCAL and os.name != "posix":
            return "Local sandboxes need Linux or macOS. On Windows, run the console in WSL."
        is_on = (
            self.platform.policy.is_local
            if settings.local_sandboxes_enabled is None
            else settings.local_sandboxes_enabled
        )
        return LOCAL_IS_OFF if settings.sandbox_service == LOCAL and not is_on else None

    def unavailable_to(self, tenant_id: str, backend_name: str | None = None) -> str | None:
        """`backend_name` is an existing sandbox's, which may not be the one for new sandboxes."""
        settings = self.platform.settings
        is_here = (backend_name or settings.sandbox_service) == LOCAL
        is_barred = is_here and not may_reach_machine(settings, tenant_id)
        return self.unavailable_because or (MACHINE_IS_OFF if is_barred else None)

    def require_running(self, caller: Caller, subject: object | None = None) -> None:
        """Before anything runs in a sandbox. Record the usage `execution` once the work is under way."""
        caller.require("run_commands", subject, scope="workflows:run")
        require_execution_enabled(self.platform.settings)
        if reason := self.unavailable_to(caller.tenant_id, subject.backend if isinstance(subject, Sandbox) else None):
            raise Forbidden(reason, code="sandboxes_disabled")
        caller.check_quota("execution")

    def sandbox_to_run_in(self, caller: Caller, sandbox_id: str) -> Sandbox:
        caller.require_scope("workflows:run")
        sandbox = load_sandbox(self.platform, caller.tenant_id, sandbox_id)
        self.require_running(caller, sandbox)
        return sandbox

    def _is_held(self, backend_name: str) -> bool:
        """Processes that share a SQLite file share a machine, and a backend of the host's can be called from any."""
        is_ours = backend_name == LOCAL and LOCAL not in (self.platform.hooks.sandbox_backends or {})
        return is_ours and not self.platform.database.is_sqlite

    @cached_property
    def _local(self) -> SandboxBackend:
        from pilothouse.sandboxes.local.backend import LocalBackend

        return LocalBackend(self.platform.settings)


def check_backend_name(settings: Settings, hooks: Hooks) -> None:
    backends = hooks.sandbox_backends or {}
    if settings.sandbox_service not in (LOCAL, *backends):
        raise Misconfigured(f"sandbox_service must be one of: {', '.join([LOCAL, *backends])}.")
    for name, backend in backends.items():
        if isinstance(backend, type) or not isinstance(backend, SandboxBackend):
            raise Misconfigured(f"sandbox_backends[{name!r}] must be an object with all that SandboxBackend has.")


async def _sandboxes_of(request: Request) -> Sandboxes:
    sandboxes: Sandboxes = request.app.state.sandboxes
    return sandboxes


SandboxesDep = Annotated[Sandboxes, Depends(_sandboxes_of)]
