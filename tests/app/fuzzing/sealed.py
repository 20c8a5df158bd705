"""A console that can reach nothing but the ports in OPEN_PORTS, since a fuzzer saves addresses and tests them."""

import os
import socket
import sys

from pilothouse import Members, Pilothouse

OPEN = {("127.0.0.1", int(port)) for port in os.environ["OPEN_PORTS"].split()}


def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname") and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    if event in ("socket.connect", "socket.sendto") and arguments[1] not in OPEN:
        raise ConnectionRefusedError
    if event in ("subprocess.Popen", "os.exec", "os.posix_spawn"):
        raise PermissionError


sys.modules["uvloop"] = None  # Its sockets raise no audit event.
console = Pilothouse(auth=Members(), assistant_enabled=True)
sys.addaudithook(refuse)
