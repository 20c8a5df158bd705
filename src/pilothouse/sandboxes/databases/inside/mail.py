"""Sends what Python's SMTP clients send to the sandbox's sink, whichever server the app names."""

from __future__ import annotations

import socket
from pathlib import Path
from typing import Any

FOLDER, PORT_FILE = "mail", "port"
HOST = "127.0.0.1"
_PLAIN = "The sandbox's mail stays on this machine, and needs no TLS."


def sink_port(workspace: Path = Path(__file__).parents[2]) -> int:
    """This folder is imported through a link in the workspace. With no sink it gives 0, where nothing answers."""
    path = workspace / FOLDER / PORT_FILE
    return int(path.read_text(encoding="utf-8")) if path.exists() else 0


def redirect_smtplib(smtplib: Any) -> None:
    """Django and Flask-Mail send through it too."""

    def to_sink(self: Any, host: str, port: int, timeout: float | None) -> socket.socket:
        return socket.create_connection((HOST, sink_port()), timeout)

    smtplib.SMTP._get_socket = getattr(smtplib, "SMTP_SSL", smtplib.SMTP)._get_socket = to_sink
    smtplib.SMTP.starttls = lambda self, *_, **__: (220, _PLAIN.encode())


def redirect_aiosmtplib(module: Any) -> None:
    connect = module.SMTP.connect

    async def to_sink(self: Any, *_: Any, **options: Any) -> Any:
        sink = {"hostname": HOST, "port": sink_port(), "use_tls": False, "sock": None, "socket_path": None}
        return await connect(self, **{**options, **sink})

    async def stay_plain(self: Any, *_: Any, **__: Any) -> Any:
        return module.SMTPResponse(220, _PLAIN)

    module.SMTP.connect, module.SMTP.starttls = to_sink, stay_plain
