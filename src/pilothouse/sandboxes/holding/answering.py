"""Does what another process asks for a sandbox that is held here."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_type_hints
from urllib.parse import urlsplit

from pilothouse.access.platform import Platform
from pilothouse.core import errors
from pilothouse.sandboxes.backend import BootFailed, SandboxSession
from pilothouse.sandboxes.code.backend import CodeRequest
from pilothouse.sandboxes.holding.channel import GREETING_SECONDS, Channel, shaped
from pilothouse.sandboxes.lending import lent_endpoints
from pilothouse.sandboxes.local.backend import LocalBackend
from pilothouse.sandboxes.local.server import HOST
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import load_sandbox, session_of

TUNNEL = "tunnel"
# A boot or a code session may be silent for minutes, so the holder says this often that it is still there.
ALIVE_SECONDS = 5
METHODS = (
    *("resume_boot", "refresh_runtime", "boot_status", "boot_log", "status", "terminate"),
    *("changed_files", "read_file", "last_mail", "run_code_session", "cancel_code_session"),
    *("start_claude_login", "submit_claude_login_code", "claude_login_status", "claude_logout"),
)
_TYPES = {name: get_type_hints(getattr(LocalBackend, name)) for name in METHODS}
RETURNS = {name: types["return"] for name, types in _TYPES.items()}


def answer(platform: Platform, backend: LocalBackend, holder_id: str, channel: Channel) -> None:
    asked = channel.receive(6 * ALIVE_SECONDS)
    if asked["method"] == TUNNEL:
        with suppress(errors.PilothouseError):
            _tunnel(load_sandbox(platform, asked["tenant_id"], asked["sandbox_id"]), holder_id, channel)
        return

    def tell(message: dict[str, Any]) -> None:
        with suppress(OSError):  # The work goes on without whoever asked, as it would in their own process.
            channel.send(message)

    def keep_alive() -> None:
        while not done.wait(ALIVE_SECONDS):
            tell({})

    done = threading.Event()
    threading.Thread(target=keep_alive, name="pilothouse-holder", daemon=True).start()
    try:
        tell({"result": _perform(platform, backend, asked, lambda event: tell({"event": event}))})
    except Exception as error:
        tell(_described(error))
    finally:
        done.set()


def _perform(
    platform: Platform, backend: LocalBackend, asked: dict[str, Any], on_event: Callable[[dict[str, Any]], None]
) -> object:
    types, given = _TYPES[asked["method"]], asked["arguments"]
    arguments = {name: shaped(value, types[name]) for name, value in given.items() if name != "request"}
    if "request" in types:
        arguments |= {"request": CodeRequest(**given["request"]), "on_event": on_event}
    if "session" in types:
        sandbox = load_sandbox(platform, asked["tenant_id"], asked["sandbox_id"])
        arguments["session"] = _session(platform, sandbox, asked["environment"])
    return getattr(backend, asked["method"])(**arguments)


def _session(platform: Platform, sandbox: Sandbox, environment: dict[str, str]) -> SandboxSession:
    platform.vault.read_anew(sandbox.tenant_id)
    lent_keys = [each.api_key for each in lent_endpoints(platform, sandbox) if each.api_key] if environment else []
    return replace(session_of(platform, sandbox, lent_keys), environment=environment)


def _tunnel(sandbox: Sandbox, holder_id: str, channel: Channel) -> None:
    """To the app's own port, and nowhere that the caller names."""
    if sandbox.holder == holder_id and sandbox.is_ready and (port := urlsplit(sandbox.url or "").port):
        with socket.create_connection((HOST, port), GREETING_SECONDS) as app:
            channel.carry(app)


def _described(error: Exception) -> dict[str, Any]:
    if isinstance(error, errors.PilothouseError):
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return {"error": kind.__name__, "message": error.message, "code": error.code}
    if isinstance(error, BootFailed | OSError):
        return {"error": "OSError" if isinstance(error, OSError) else "BootFailed", "message": str(error), "code": None}
    return {"error": "RuntimeError", "message": f"{type(error).__name__}: {error}", "code": None}
