"""The local backend of another machine, for one sandbox that it holds."""

import socket
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

from pilothouse.core import errors
from pilothouse.sandboxes.backend import (
    BootFailed,
    BootStatus,
    BrowserMode,
    Changes,
    LogPage,
    Runtime,
    SandboxSession,
    SandboxStatus,
)
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.code.backend import CodeOutcome, CodeRequest, LoginFlow, OnEvent
from pilothouse.sandboxes.holding.answering import ALIVE_SECONDS, RETURNS, TUNNEL
from pilothouse.sandboxes.holding.channel import Channel, shaped
from pilothouse.sandboxes.local.backend import BROWSER_MODES, CODE_RUNNERS, LocalBackend

T = TypeVar("T")

SILENCE_SECONDS = 6 * ALIVE_SECONDS


class HolderGone(errors.PilothouseError):
    status, code = 503, "sandbox_unreachable"

    def __init__(self) -> None:
        super().__init__(
            "The server or worker that holds this sandbox cannot be reached. Try again when it is back, or start a "
            "new sandbox. On several machines, each needs its own address as PILOTHOUSE_RELAY_HOST."
        )


class RemoteBackend:
    isolates = False

    def __init__(self, connect: Callable[[], Channel], tenant_id: str, sandbox_id: str) -> None:
        self._connect = connect
        self._subject = {"tenant_id": tenant_id, "sandbox_id": sandbox_id}

    def create_sandbox(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        raise BootFailed("This boot has passed to another process.")

    def resume_boot(self, session: SandboxSession, boot_spec: BootSpec | None, from_step: str | None) -> Runtime:
        return self._ask(LocalBackend.resume_boot, lent=session, boot_spec=boot_spec, from_step=from_step)

    def refresh_runtime(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        return self._ask(LocalBackend.refresh_runtime, lent=session, boot_spec=boot_spec)

    def boot_status(self, session: SandboxSession) -> BootStatus | None:
        with suppress(HolderGone):
            return self._ask(LocalBackend.boot_status)
        return None

    def boot_log(self, session: SandboxSession, step: str, offset: int, limit: int) -> LogPage | None:
        return self._ask(LocalBackend.boot_log, step=step, offset=offset, limit=limit)

    def status(self, sandbox_id: str) -> SandboxStatus:
        with suppress(HolderGone):
            return self._ask(LocalBackend.status, sandbox_id=sandbox_id)
        return SandboxStatus(id=sandbox_id, status="missing")

    def terminate(self, sandbox_id: str) -> bool:
        """A holder that is away may never return. If it does, it sweeps."""
        with suppress(HolderGone):
            return self._ask(LocalBackend.terminate, sandbox_id=sandbox_id)
        return True

    def list_sandboxes(self) -> list[SandboxStatus]:
        return [self.status(self._subject["sandbox_id"])]

    def cleanup_expired(self) -> int:
        """Each holder does its own."""
        return 0

    def browser_modes(self) -> list[BrowserMode]:
        return BROWSER_MODES

    def changed_files(self, session: SandboxSession) -> Changes:
        return self._ask(LocalBackend.changed_files)

    def read_file(self, session: SandboxSession, path: str, *, base: bool = False) -> bytes | None:
        return self._ask(LocalBackend.read_file, path=path, base=base)

    def last_mail(self, session: SandboxSession, to: str) -> bytes | None:
        return self._ask(LocalBackend.last_mail, to=to)

    def code_runners(self) -> list[str]:
        return CODE_RUNNERS

    def run_code_session(self, session: SandboxSession, request: CodeRequest, on_event: OnEvent) -> CodeOutcome:
        """`is_cancelled` stays here. The job repeats `cancel_code_session` until this returns."""
        fields = {name: value for name, value in vars(request).items() if name != "is_cancelled"}
        return self._ask(LocalBackend.run_code_session, on_event=on_event, request=fields)

    def cancel_code_session(self, session: SandboxSession, code_session_id: str) -> bool:
        with suppress(HolderGone):
            return self._ask(LocalBackend.cancel_code_session, code_session_id=code_session_id)
        return False

    def start_claude_login(self, session: SandboxSession, seconds: float) -> None:
        self._ask(LocalBackend.start_claude_login, seconds=seconds)

    def submit_claude_login_code(self, session: SandboxSession, code: str) -> bool:
        return self._ask(LocalBackend.submit_claude_login_code, code=code)

    def claude_login_status(self, session: SandboxSession) -> LoginFlow:
        with suppress(HolderGone):
            return self._ask(LocalBackend.claude_login_status)
        return LoginFlow(status="failed", error=HolderGone().message)

    def claude_logout(self, session: SandboxSession) -> None:
        self._ask(LocalBackend.claude_logout)

    def tunnel(self, connection: socket.socket) -> None:
        """Carries it to the sandbox's app."""
        with suppress(errors.PilothouseError), closing(self._connect()) as channel:
            channel.send(self._subject | {"method": TUNNEL})
            channel.carry(connection)

    def _ask(
        self,
        method: Callable[..., T],
        /,
        *,
        lent: SandboxSession | None = None,
        on_event: OnEvent | None = None,
        **arguments: Any,
    ) -> T:
        environment = dict(lent.environment) if lent else {}
        asked = {"method": method.__name__, "arguments": arguments, "environment": environment}
        try:
            with closing(self._connect()) as channel:
                channel.send(self._subject | asked)
                while "result" not in (reply := channel.receive(SILENCE_SECONDS)) and "error" not in reply:
                    if on_event and "event" in reply:
                        on_event(reply["event"])
        except OSError:
            raise HolderGone from None
        if "error" in reply:
            raise _rebuilt(reply["error"], reply["message"], reply["code"])
        result: T = shaped(reply["result"], RETURNS[method.__name__])
        return result


def _rebuilt(kind: str, message: str, code: str | None) -> Exception:
    if code:
        ours: type[errors.PilothouseError] = getattr(errors, kind)
        return ours(message, code=code)
    return {"BootFailed": BootFailed, "OSError": OSError}.get(kind, RuntimeError)(message)
