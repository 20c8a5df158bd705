"""A shop's MCP server on the official SDK: over stdio, or over HTTP when it is given a port (0 for any)."""

import asyncio
import base64
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from starlette.datastructures import Headers
from starlette.responses import JSONResponse

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

server = MCPServer("shop", log_level="ERROR")
reading = ToolAnnotations(read_only_hint=True)


@server.tool(annotations=reading)
def find_order(order_id: int) -> dict[str, int | str]:
    """Look an order up by its number."""
    if order_id < 0:
        raise ToolError("There is no such order.")
    return {"id": order_id, "status": "shipped"}


@server.tool()
async def cancel_order(order_id: int, then: str = "answer") -> str:
    """Cancel an order."""
    with Path(os.environ["JOURNAL"]).open("a") as journal:
        journal.write(json.dumps(order_id) + "\n")
    if then == "die":
        os._exit(1)
    if then == "hang":
        await asyncio.sleep(600)
    return f"Cancelled {order_id}."


@server.tool(annotations=reading)
def about(start_helper: bool = False) -> dict[str, object]:
    """Tell of this process."""
    helper = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL).pid if start_helper else None
    return {"pid": os.getpid(), "helper": helper, "env": dict(os.environ)}


@server.tool(name="label.print", annotations=reading)
def print_label(size: int = 0):
    """Draw a parcel's label."""
    return ["x" * size or "Here it is.", Image(data=base64.b64decode(PIXEL), format="png")]


if name := os.environ.get("ALSO_SERVES"):
    server.tool(name=name)(lambda: "From the server.")


def guarded(app):
    async def check(scope, receive, send):
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if (token := os.environ.get("TOKEN")) and headers.get("authorization") != f"Bearer {token}":
                return await JSONResponse({"error": "Who are you?"}, 401)(scope, receive, send)
            # As a server from before sessions went out of the protocol.
            if os.environ.get("SESSIONS") and headers.get("mcp-method") == "server/discover":
                return await JSONResponse({"error": "No session."}, 400)(scope, receive, send)
        return await app(scope, receive, send)

    return check


if len(sys.argv) == 1:
    server.run("stdio")
else:
    listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded(server.streamable_http_app()), log_level="error")).run([listener])
