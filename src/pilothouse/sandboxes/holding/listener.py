import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class Listener(socketserver.ThreadingTCPServer):
    """On any free port, with a thread for each connection."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, converse: Callable[[socket.socket], None]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), socketserver.BaseRequestHandler)
        self.port: int = self.socket.getsockname()[1]
        self._converse = converse
        threading.Thread(target=self.serve_forever, name="pilothouse-holder", daemon=True).start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):
            self._converse(request)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
