"""What a tool's outcome is on the wire. A model can mend a tool error; a JSON-RPC error is for its user."""

from typing import Any

from mcp import MCPError

from pilothouse.core.errors import Forbidden, Invalid, PilothouseError, QuotaExceeded
from pilothouse.core.text import storable
from pilothouse.mcp.operations.bounding import as_json
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.performing import shown
from pilothouse.scoring.scenarios import ScoringError

Json = dict[str, Any]

CANNOT_RUN, REFUSED = -32000, -32003
READ_ONLY = {"readOnlyHint": True, "openWorldHint": False}


def tool_result(structured: Json, text: str | None = None, *, is_error: bool = False) -> Json:
    content = {"type": "text", "text": as_json(structured).decode() if text is None else text}
    return {"content": [content], "structuredContent": structured, "isError": is_error, "resultType": "complete"}


def failure_result(call: Call, raised: PilothouseError | ScoringError) -> Json:
    """It blocks, and raises what is a JSON-RPC error."""
    error = raised if isinstance(raised, PilothouseError) else Invalid(str(raised))
    body = error.body() | {"error": storable(error.message)}
    if body.get("errors") == [error.message]:
        del body["errors"]
    body = shown(call, body, whole=("error",))
    if refusal := protocol_error(error, body):
        raise refusal from None
    return tool_result(body, is_error=True)


def protocol_error(error: PilothouseError, body: Json) -> MCPError | None:
    if isinstance(error, QuotaExceeded) or error.code == "execution_disabled":
        return MCPError(CANNOT_RUN, body["error"], {"code": error.code})
    return MCPError(REFUSED, body["error"], {"code": error.code}) if isinstance(error, Forbidden) else None
