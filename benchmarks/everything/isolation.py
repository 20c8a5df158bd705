"""Keeps the console from this machine's keys and from the network."""

import os
import socket
from pathlib import Path
from typing import Any

KEPT_VARIABLES = ("PATH", "PYTHONPATH", "PILOTHOUSE_BROWSER_PATH")


def isolate(home: Path) -> None:
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    home.mkdir()
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), UV_OFFLINE="1")
    resolve = socket.getaddrinfo

    def resolve_loopback(host: str | bytes | None, *arguments: Any, **options: Any) -> Any:
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, f"The benchmark reaches only its stand-ins, and not {host!r}")
        return resolve(host, *arguments, **options)

    socket.getaddrinfo = resolve_loopback
