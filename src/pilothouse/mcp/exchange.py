"""One POST, one message, one reply, handed straight to the SDK's server.

The SDK's session manager needs a lifespan, or else tasks, streams and lines of log for each request. A server that
keeps no session and never speaks first needs none of them.
"""

import logging
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server.connection import Connection
from mcp.server.runner import serve_one
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, InboundLadderRejection, classify_inbound_request
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response

from pilothouse.access.authentication import CALLER, token_of
from pilothouse.core.errors import UnsupportedMedia
from pilothouse.core.replies import json_reply
from pilothouse.core.requests import base_url
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.performing import problems_in
from pilothouse.mcp.server import server_for

logger = logging.getLogger(__name__)

NOT_A_MESSAGE = 'Send one JSON-RPC message, such as {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}.'


@dataclass
class _OneWay:
    """The SDK's context of a request, for a reply that is plain JSON and so carries nothing else."""

    request_id: types.RequestId
    message_metadata: ServerMessageMetadata = field(default_factory=ServerMessageMetadata)
    cancel_requested: anyio.Event = field(default_factory=anyio.Event)
    transport = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request = False

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None: ...

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None: ...


async def respond(request: Request) -> Response:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise UnsupportedMedia("Send the message as JSON, with `Content-Type: application/json`.")
    try:
        sent = from_json((await request.body()).removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        return _failure(None, types.PARSE_ERROR, f"The body is not JSON: {error}.", status=400)
    try:
        if isinstance(sent, dict) and "id" not in sent:
            types.JSONRPCNotification.model_validate(sent)
            return Response(status_code=202)
        message = types.JSONRPCRequest.model_validate(sent)
    except ValidationError:
        return _failure(None, types.INVALID_REQUEST, NOT_A_MESSAGE, status=400)

    version = request.headers.get("mcp-protocol-version", types.DEFAULT_NEGOTIATED_VERSION)
    if version in HANDSHAKE_PROTOCOL_VERSIONS:
        return await _serve(request, message, Connection.from_envelope(version, None, None))
    route = classify_inbound_request(sent, headers=request.headers)
    if isinstance(route, InboundLadderRejection):
        return _failure(message.id, route.code, route.message, route.data, ERROR_CODE_HTTP_STATUS.get(route.code, 400))
    connection = Connection.from_envelope(route.protocol_version, route.client_info, route.client_capabilities)
    return await _serve(request, message, connection)


async def _serve(request: Request, message: types.JSONRPCRequest, connection: Connection) -> Response:
    projects = request.app.state.projects
    platform = projects.platform
    call = Call(projects, request.scope[CALLER], base_url(request, platform.settings.public_url), token_of(request))
    server, context = server_for(platform.settings.mcp_dashboard_tools), _OneWay(message.id)
    try:
        result = await serve_one(
            server, context, message.method, message.params, connection=connection, lifespan_state=call
        )
    except MCPError as raised:
        error, is_modern = raised.error, connection.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS
        if error.code == types.METHOD_NOT_FOUND:
            return _failure(message.id, error.code, error.message, message.method[:100], 404 if is_modern else 200)
        return _failure(message.id, error.code, error.message, error.data)
    except Exception as raised:
        if isinstance(raised, ValidationError) and hasattr(types, raised.title):  # Of the SDK's shapes, not ours.
            return _failure(message.id, types.INVALID_PARAMS, f"{'; '.join(problems_in(raised))}.")
        logger.error("An MCP request failed.\n%s", platform.vault.common_scrubber.scrub(traceback.format_exc()))
        return _failure(
            message.id, types.INTERNAL_ERROR, "Something went wrong in Pilothouse. The server's log has the details."
        )
    return json_reply({"jsonrpc": "2.0", "id": message.id, "result": result})


def _failure(request_id: object, code: int, message: str, data: Any = None, status: int = 200) -> Response:
    error = {"code": code, "message": message} | ({} if data is None else {"data": data})
    return json_reply({"jsonrpc": "2.0", "id": request_id, "error": error}, status)
