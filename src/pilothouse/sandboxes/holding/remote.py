"""The local backend of another machine, for one sandbox that it holds."""

import socket
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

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
from pilothouse.sandboxes.local.backend import BROWSER_MODES, CODE_RUNNERS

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
        runtime: Runtime = self._ask("resume_boot", lent=session, boot_spec=boot_spec, from_step=from_step)
        return runtime

    def refresh_runtime(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        runtime: Runtime = self._ask("refresh_runtime", lent=session, boot_spec=boot_spec)
        return runtime

    def boot_status(self, session: SandboxSession) -> BootStatus | None:
        with suppress(HolderGone):
            status: BootStatus | None = self._ask("boot_status")
            return status
        return None

    def boot_log(self, session: SandboxSession, step: str, offset: int, limit: int) -> LogPage | None:
        page: LogPage | None = self._ask("boot_log", step=step, offset=offset, limit=limit)
        return page

    def status(self, sandbox_id: str) -> SandboxStatus:
        with suppress(HolderGone):
            status: SandboxStatus = self._ask("status", sandbox_id=sandbox_id)
            return status
        return SandboxStatus(id=sandbox_id, status="missing")

    def terminate(self, sandbox_id: str) -> bool:
        """A holder that is away may never return. If it does, it sweeps."""
        with suppress(HolderGone):
            return bool(self._ask("terminate", sandbox_id=sandbox_id))
        return True

    def list_sandboxes(self) -> list[SandboxStatus]:
        return [self.status(self._subject["sandbox_id"])]

    def cleanup_expired(self) -> int:
        """Each holder does its own."""
        return 0

    def browser_modes(self) -> list[BrowserMode]:
        return BROWSER_MODES

    def changed_files(self, session: SandboxSession) -> Changes:
        changes: Changes = self._ask("changed_files")
        return changes

    def read_file(self, session: SandboxSession, path: str, *, base: bool = False) -> bytes | None:
        data: bytes | None = self._ask("read_file", path=path, base=base)
        return data

    def last_mail(self, session: SandboxSession, to: str) -> bytes | None:
        message: bytes | None = self._ask("last_mail", to=to)
        return message

    def code_runners(self) -> list[str]:
        return CODE_RUNNERS

    def run_code_session(self, session: SandboxSession, request: CodeRequest, on_event: OnEvent) -> CodeOutcome:
        """`is_cancelled` stays here. The job repeats `cancel_code_session` until this returns."""
        fields = {name: value for name, value in vars(request).items() if name != "is_cancelled"}
        outcome: CodeOutcome = self._ask("run_code_session", on_event=on_event, request=fields)
        return outcome

    def cancel_code_session(self, session: SandboxSession, code_session_id: str) -> bool:
        with suppress(HolderGone):
            return bool(self._ask("cancel_code_session", code_session_id=code_session_id))
        return False

    def start_claude_login(self, session: SandboxSession, seconds: float) -> None:
        self._ask("start_claude_login", seconds=seconds)

    def submit_claude_login_code(self, session: SandboxSession, code: str) -> bool:
        return bool(self._ask("submit_claude_login_code", code=code))

    def claude_login_status(self, session: SandboxSession) -> LoginFlow:
        with suppress(HolderGone):
            flow: LoginFlow = self._ask("claude_login_status")
            return flow
        return LoginFlow(status="failed", error=HolderGone().message)

    def claude_logout(self, session: SandboxSession) -> None:
        self._ask("claude_logout")

    def tunnel(self, connection: socket.socket) -> None:
        """Carries it to the sandbox's app."""
        with suppress(errors.PilothouseError), closing(self._connect()) as channel:
            channel.send(self._subject | {"method": TUNNEL})
            channel.carry(connection)

    def _ask(
        self, method: str, /, *, lent: SandboxSession | None = None, on_event: OnEvent | None = None, **arguments: Any
    ) -> Any:
        environment = dict(lent.environment) if lent else {}
        try:
            with closing(self._connect()) as channel:
                channel.send(self._subject | {"method": method, "arguments": arguments, "environment": environment})
                while "result" not in (reply := channel.receive(SILENCE_SECONDS)) and "error" not in reply:
                    if on_event and "event" in reply:
                        on_event(reply["event"])
        except OSError:
            raise HolderGone from None
        if "error" in reply:
            raise _rebuilt(reply["error"], reply["message"], reply["code"])
        return shaped(reply["result"], RETURNS[method])


def _rebuilt(kind: str, message: str, code: str | None) -> Exception:
    if code:
        ours: type[errors.PilothouseError] = getattr(errors, kind)
        return ours(message, code=code)
    return {"BootFailed": BootFailed, "OSError": OSError}.get(kind, RuntimeError)(message)
