"""Runs a console in a process that is ours alone, and so may be tuned for it."""

import asyncio
import logging
import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Any, cast
from urllib.parse import urlencode

import uvicorn

from pilothouse.access.vault import Vault
from pilothouse.app.console import Pilothouse
from pilothouse.cli.opening import resume_collecting
from pilothouse.core.errors import Misconfigured
from pilothouse.core.version import __version__


def run_server(console: Pilothouse, host: str, port: int) -> None:
    """Serves until Ctrl+C or SIGTERM."""
    handler = logging.StreamHandler()
    handler.setFormatter(_ScrubbingFormatter(console.platform.vault))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    listener = _listen(host, port)
    console.start()
    config = uvicorn.Config(
        console,
        interface="asgi3",
        ws=cast(Any, _websocket_protocol),
        ws_max_size=64 * 1024,  # A viewer sends only its token and pings.
        ws_per_message_deflate=False,  # A JPEG gets no smaller, and each viewer would cost a compression.
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than a proxy's or an exporter's, so that theirs is the side that closes.
        timeout_graceful_shutdown=10,
    )
    _announce(console, host, listener.getsockname()[1])
    _tune_interpreter()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run(sockets=[listener])


def _websocket_protocol(**options: Any) -> asyncio.Protocol:
    """Imported for the first viewer, and so not as the server starts."""
    from pilothouse.cli.live_view import LiveViewProtocol

    return LiveViewProtocol(**options)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise Misconfigured(f"Cannot listen on {host}:{port}: {reason}. Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a reply's body waits 40 ms for its headers.
    return listener


def _tune_interpreter() -> None:
    resume_collecting()
    sys.setswitchinterval(0.0002)  # A read otherwise waits 5 ms behind ingest each time that it needs the GIL.


def _announce(console: Pilothouse, host: str, port: int) -> None:
    platform = console.platform
    url = platform.settings.public_url or (f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    link = f"{url}/api/operator?{urlencode({'token': platform.operator_token})}" if platform.operator_token else url
    lines = [
        f"Pilothouse {__version__} is running at {url}",
        f"  Open    {link}" if platform.operator_token else "  Access  shared: `pilothouse keys create` makes a key",
        f"  Traces  OTEL_EXPORTER_OTLP_ENDPOINT={url} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
        f"  Data    {platform.settings.data_dir}",
    ]
    print("\n".join(lines), flush=True)
    if platform.operator_token and sys.stdin.isatty() and sys.stdout.isatty() and _has_screen():
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's own terminal."""
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))


class _ScrubbingFormatter(logging.Formatter):
    def __init__(self, vault: Vault) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._vault = vault

    def format(self, record: logging.LogRecord) -> str:
        return self._vault.common_scrubber.scrub(super().format(record))
