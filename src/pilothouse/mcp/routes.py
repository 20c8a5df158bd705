"""The route alone, so that the OpenAPI document does not load the MCP library."""

from importlib import import_module
from types import ModuleType

from anyio import to_thread
from fastapi import APIRouter, Request, Response

router = APIRouter(tags=["MCP"])

_MESSAGE = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
_exchange: ModuleType | None = None


@router.post("/mcp", openapi_extra={"requestBody": _MESSAGE, "security": [{"key": []}]})
async def serve_mcp(request: Request) -> Response:
    """The console as an MCP server: one JSON-RPC message over Streamable HTTP. It always needs a key."""
    global _exchange
    if _exchange is None:
        _exchange = await to_thread.run_sync(_load_exchange)
    response: Response = await _exchange.respond(request)
    return response


def _load_exchange() -> ModuleType:
    return import_module("pilothouse.mcp.exchange")
