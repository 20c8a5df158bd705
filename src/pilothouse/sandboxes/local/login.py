"""Claude's own sign-in, run in a terminal of ours. Its credentials are the CLI's: nothing here opens them.

Each attempt has a folder, with its status and a named pipe, so that any of the console's processes can take the code.
"""

import json
import os
import re
import secrets
import selectors
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.code.backend import LoginFlow, MachineLogin
from pilothouse.sandboxes.local import coding_clis, processes
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.workspace import Workspace, write_whole

ATTEMPT, STATUS, PIPE = "claude-login-", "status.json", "code.pipe"
AUTHORIZE_URL = re.compile(rb"https://(?:[a-z0-9-]+\.)*(?:claude\.ai|claude\.com|anthropic\.com)/[!-~]*(?=[\x00-\x20])")
MALFORMED_CODE = b"Invalid code"
MACHINE_SECONDS, POLL_SECONDS, KEPT_OUTPUT = 60, 0.1, 16_384
FAILED = LoginFlow(
    status="failed", error="Claude did not accept the sign-in. Start it again, and paste the whole code."
)
NO_SUBSCRIPTION = LoginFlow(status="failed", error="Claude Code reports no subscription login. Sign in again.")
CUT_OFF = LoginFlow(status="failed", error="The console stopped during the sign-in. Start it again.")


class MachineStatus:
    """Asks the CLI at most once a minute."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._kept: tuple[float, MachineLogin] | None = None

    def read(self) -> MachineLogin:
        with self._lock:
            if self._kept is None or time.monotonic() - self._kept[0] >= MACHINE_SECONDS:
                login = _auth_status(self._settings, sanitized_environment() | coding_clis.QUIET)
                self._kept = time.monotonic(), login
            return self._kept[1]


def start(settings: Settings, workspace: Workspace, seconds: float) -> None:
    import termios
    import tty

    log_out(settings, workspace)
    try:
        argv = [coding_clis.executable(settings, "claude_code"), "auth", "login"]
    except coding_clis.NotInstalled as error:
        raise Invalid(str(error), code="not_installed") from None
    attempt = coding_clis.emptied(workspace.path / f"{ATTEMPT}{secrets.token_hex(6)}")
    home = coding_clis.emptied(workspace.path / "claude-home")
    coding_clis.emptied(workspace.path / "claude")
    os.mkfifo(attempt / PIPE, 0o600)
    _report(attempt, LoginFlow(status="starting"))
    # The person opens the page in their own browser, which may be on another machine.
    env = _environment(workspace) | {"BROWSER": "true"}
    with ExitStack() as opened:
        terminal, its_end = os.openpty()
        opened.callback(os.close, terminal)
        try:
            tty.setcbreak(its_end)  # No echo, and no limit on the length of a line.
            termios.tcsetwinsize(its_end, (24, 4000))  # So that the address is never wrapped.
            ends = {"stdin": its_end, "stdout": its_end, "stderr": its_end}
            process = processes.spawn(workspace, attempt.name, argv, env, cwd=home, umask=0o077, **ends)
        finally:
            os.close(its_end)
        codes = os.open(attempt / PIPE, os.O_RDWR | os.O_NONBLOCK)
        opened.callback(os.close, codes)
        handed_over = opened.pop_all()

    def follow() -> None:
        with handed_over, suppress(FileNotFoundError):  # Its folder has gone, so it was cancelled.
            try:
                ending = _relay(process, terminal, codes, attempt, time.monotonic() + seconds)
            finally:
                processes.stop(workspace, attempt.name)
                process.wait()
            _conclude(settings, workspace, attempt, ending)

    threading.Thread(target=follow, name="pilothouse-claude-login", daemon=True).start()


def submit(workspace: Workspace, code: str) -> bool:
    attempt = _attempt(workspace)
    if attempt is None or status(workspace).status != "awaiting_code":
        return False
    try:
        with os.fdopen(os.open(attempt / PIPE, os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe:
            (attempt / PIPE).unlink()  # Of two that come at once, one fails here.
            _report(attempt, LoginFlow(status="verifying"))
            pipe.write(f"{code}\n".encode())
    except FileNotFoundError:
        return False
    except OSError:  # Nothing reads it.
        _report(attempt, CUT_OFF)
        return False
    return True


def status(workspace: Workspace) -> LoginFlow:
    with suppress(FileNotFoundError):
        if attempt := _attempt(workspace):
            return LoginFlow.model_validate_json((attempt / STATUS).read_bytes())
    return LoginFlow(status="disconnected")


def confirm(settings: Settings, workspace: Workspace) -> bool:
    """Before a session, since a login can lapse."""
    attempt = _attempt(workspace)
    if attempt and not _is_subscribed(settings, workspace):
        _report(attempt, NO_SUBSCRIPTION)
    return status(workspace).status == "connected"


def log_out(settings: Settings, workspace: Workspace) -> None:
    for attempt in workspace.path.glob(f"{ATTEMPT}*"):
        with suppress(FileNotFoundError):
            # Renamed first, so that its follower can no longer write into it.
            coding_clis.remove(attempt.rename(attempt.with_name(f"ended-{attempt.name}")))
        if not processes.stop(workspace, attempt.name):
            raise Invalid("Claude's sign-in could not be stopped. Stop the sandbox.")
    _forget(settings, workspace)


def _relay(
    process: "subprocess.Popen[bytes]", terminal: int, codes: int, attempt: Path, deadline: float
) -> LoginFlow | None:
    """How it went wrong, or None if the CLI says that it succeeded. What the CLI prints is never kept."""
    output, has_url, watched = b"", False, [terminal, codes]
    while process.poll() is None:
        if time.monotonic() > deadline:
            return LoginFlow(status="expired")
        ready = _readable(watched)
        if codes in ready:
            with suppress(OSError):
                os.write(terminal, os.read(codes, 4096))
        if terminal in ready:
            try:
                printed = os.read(terminal, 4096)
            except OSError:
                printed = b""
            output, watched = (output + printed)[-KEPT_OUTPUT:], watched if printed else [codes]
        if MALFORMED_CODE in output:  # It would wait for another, and a code is taken once.
            return FAILED
        if not has_url and (url := AUTHORIZE_URL.search(output)):
            has_url = True
            _report(attempt, LoginFlow(status="awaiting_code", authorize_url=url[0].decode()))
    return FAILED if process.returncode else None


def _readable(descriptors: list[int]) -> list[int]:
    with selectors.DefaultSelector() as selector:
        for descriptor in descriptors:
            selector.register(descriptor, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(POLL_SECONDS)]


def _conclude(settings: Settings, workspace: Workspace, attempt: Path, failure: LoginFlow | None) -> None:
    if not attempt.exists():
        return
    if failure is None and not _is_subscribed(settings, workspace):
        failure = NO_SUBSCRIPTION
    if failure:
        _forget(settings, workspace)
    (attempt / PIPE).unlink(missing_ok=True)
    _report(attempt, failure or LoginFlow(status="connected"))


def _forget(settings: Settings, workspace: Workspace) -> None:
    if not (workspace.path / "claude-home").exists():
        return
    with suppress(coding_clis.NotInstalled):
        coding_clis.ask([coding_clis.executable(settings, "claude_code"), "auth", "logout"], _environment(workspace))
    for name in ("claude", "claude-home"):
        with suppress(FileNotFoundError):
            coding_clis.remove(workspace.path / name)


def _is_subscribed(settings: Settings, workspace: Workspace) -> bool:
    login = _auth_status(settings, _environment(workspace))
    return login.logged_in and login.auth_method == "claude.ai"


def _auth_status(settings: Settings, env: dict[str, str]) -> MachineLogin:
    said: Any = None
    with suppress(coding_clis.NotInstalled, ValueError):
        said = json.loads(
            coding_clis.ask([coding_clis.executable(settings, "claude_code"), "auth", "status", "--json"], env)
        )
    if not isinstance(said, dict) or said.get("loggedIn") is not True:
        return MachineLogin(logged_in=False, auth_method=None)
    method = said.get("authMethod")
    return MachineLogin(logged_in=True, auth_method=method[:40] if isinstance(method, str) else None)


def _environment(workspace: Workspace) -> dict[str, str]:
    return coding_clis.subscription_environment(workspace, sanitized_environment())


def _attempt(workspace: Workspace) -> Path | None:
    return next(workspace.path.glob(f"{ATTEMPT}*"), None)


def _report(attempt: Path, flow: LoginFlow) -> None:
    write_whole(attempt / STATUS, flow.model_dump_json())
