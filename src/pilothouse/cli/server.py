"""Runs a console in a process that is ours alone, and so may be tuned for it."""

import asyncio
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import urlencode

import uvicorn

from pilothouse.access.members.links import first_admin_link
from pilothouse.access.platform import Platform
from pilothouse.app.console import Pilothouse
from pilothouse.cli.opening import resume_collecting
from pilothouse.cli.watching import Watching
from pilothouse.core.errors import Misconfigured
from pilothouse.core.extras import require_extra
from pilothouse.core.version import __version__

GRACE_SECONDS = 10


@dataclass(frozen=True)
class Serving:
    host: str
    port: int
    grpc_port: int | None = None
    trusted_proxies: Sequence[str] = ()
    drain_seconds: float = 0
    watching: Watching = field(default_factory=Watching)


def run_server(console: Pilothouse, serving: Serving) -> None:
    """Serves until Ctrl+C or SIGTERM."""
    if serving.grpc_port:
        require_extra("grpc", "grpc", "--grpc-port")
    listener = _listen(serving.host, serving.port)
    serving.watching.start(console)
    config = uvicorn.Config(
        console,
        interface="asgi3",
        ws=cast(Any, _websocket_protocol),
        ws_max_size=64 * 1024,  # A viewer sends only its token and pings.
        ws_per_message_deflate=False,  # A JPEG gets no smaller, and each viewer would cost a compression.
        log_config=None,
        access_log=False,
        proxy_headers=bool(serving.trusted_proxies),
        forwarded_allow_ips=list(serving.trusted_proxies),
        server_header=False,
        timeout_keep_alive=75,  # Longer than a proxy's or an exporter's, so that theirs is the side that closes.
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    _tune_interpreter()
    with suppress(KeyboardInterrupt):
        _Server(config, console, serving).run(sockets=[listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, console: Pilothouse, serving: Serving) -> None:
        super().__init__(config)
        self._console, self._serving = console, serving
        self._grpc: Any = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        assert sockets
        if port := self._serving.grpc_port:
            from pilothouse.app.otlp_grpc import GrpcDoor

            self._grpc = GrpcDoor(self._console, _address(self._serving.host, port))
            await self._grpc.open()
        _announce(self._console, self._serving, sockets[0].getsockname()[1])
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.sleep(self._serving.drain_seconds)  # Not ready, but still answering.
        if self._grpc:
            await self._grpc.close(GRACE_SECONDS)
        await super().shutdown(sockets)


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


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _announce(console: Pilothouse, serving: Serving, port: int) -> None:
    platform = console.platform
    url = platform.settings.public_url or f"http://{_address(serving.host, port)}"
    link = f"{url}/api/operator?{urlencode({'token': platform.operator_token})}" if platform.operator_token else url
    lines = [
        f"Pilothouse {__version__} is running at {url}",
        *([f"  Open    {link}"] if platform.operator_token else _ways_in(platform, url)),
        f"  Traces  OTEL_EXPORTER_OTLP_ENDPOINT={url} OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
        *([f"  gRPC    {_address(serving.host, serving.grpc_port)}"] if serving.grpc_port else []),
        f"  Data    {platform.settings.data_dir}",
    ]
    print("\n".join(lines), flush=True)
    if platform.operator_token and sys.stdin.isatty() and sys.stdout.isatty() and _has_screen():
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def _ways_in(platform: Platform, url: str) -> list[str]:
    lines = ["  Access  shared: `pilothouse keys create` makes a key"]
    if link := first_admin_link(platform, url):
        lines.append(f"  Set up  {link} makes the first admin, as `pilothouse users create` does")
    return lines


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's own terminal."""
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
