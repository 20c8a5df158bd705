"""An HTTP server on a free loopback port, for stand-ins."""

import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    status: int = 200
    body: bytes | Iterable[bytes] = b""  # An iterable goes out chunk by chunk, and may raise ConnectionError to drop.
    headers: dict = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class LocalServer:
    """A context manager. A subclass defines `answer(path, headers, body) -> Answer`, and `answer_get` if it likes."""

    def answer_get(self, path, headers):
        return Answer(404)

    def __enter__(self):
        owner = self
        self.connections = []

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self):
                owner.connections.append(self.connection)
                with suppress(ConnectionError):
                    super().handle()

            def do_GET(self):
                self.reply(owner.answer_get(self.path, self.headers))

            def do_POST(self):
                self.reply(owner.answer(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))

            def reply(self, answer):
                whole = isinstance(answer.body, bytes)
                framing = {"Content-Length": len(answer.body)} if whole else {"Transfer-Encoding": "chunked"}
                self.send_response(answer.status)
                for name, value in {**answer.headers, **framing}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                if whole:
                    self.wfile.write(answer.body)
                    return
                for chunk in answer.body:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                self.wfile.write(b"0\r\n\r\n")

            def log_message(self, *arguments):
                pass

        self._server = _Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
