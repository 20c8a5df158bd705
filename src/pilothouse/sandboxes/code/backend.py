"""What a backend adds to run coding agents. docs/code-sessions.md gives the contract."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel

from pilothouse.sandboxes.backend import SandboxSession

Runner = Literal["claude_code", "codex"]
CredentialMode = Literal["api_key", "local_login", "sandbox_login"]
LoginStatus = Literal[
    "disconnected", "starting", "awaiting_code", "verifying", "connected", "failed", "expired", "cancelled"
]
OnEvent = Callable[[dict[str, Any]], None]


@dataclass(frozen=True, kw_only=True)
class CodeRequest:
    id: str
    runner: Runner
    prompt: str
    model: str | None
    credential_mode: CredentialMode
    # The key, under the name that the CLI reads. It is for this session and nothing else.
    environment: dict[str, str] = field(repr=False)
    is_cancelled: Callable[[], bool] = lambda: False


@dataclass(frozen=True)
class CodeOutcome:
    # None if the CLI never started.
    exit_status: int | None
    # Why it did not start, or the end of what it wrote to standard error.
    error: str = ""
    # Left out, the console works it out through `ReadsFiles`.
    diff: str | None = None


class MachineLogin(BaseModel):
    logged_in: bool
    auth_method: str | None


class LoginFlow(BaseModel):
    status: LoginStatus
    authorize_url: str | None = None
    error: str | None = None


@runtime_checkable
class RunsCode(Protocol):
    def run_code_session(self, session: SandboxSession, request: CodeRequest, on_event: OnEvent) -> CodeOutcome:
        """Passes on each of the CLI's JSON lines as it comes, and returns once the CLI's processes have gone."""

    def cancel_code_session(self, session: SandboxSession, code_session_id: str) -> bool:
        """True once nothing of it runs, as also when nothing did. The console calls it at the time limit too."""


@runtime_checkable
class NamesRunners(Protocol):
    def code_runners(self) -> Sequence[str]:
        """A backend without this runs Claude Code alone."""


@runtime_checkable
class UsesMachineLogin(Protocol):
    def machine_login(self) -> MachineLogin: ...


@runtime_checkable
class SignsInToClaude(Protocol):
    def start_claude_login(self, session: SandboxSession, seconds: float) -> None:
        """Starts `claude auth login`, and ends it unless it has succeeded within that time."""

    def submit_claude_login_code(self, session: SandboxSession, code: str) -> bool:
        """Passes it to the CLI and keeps it nowhere. False if no sign-in waits for a code."""

    def claude_login_status(self, session: SandboxSession) -> LoginFlow: ...

    def claude_logout(self, session: SandboxSession) -> None:
        """Ends a sign-in or a login and removes all of it, or raises."""
