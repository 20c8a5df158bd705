"""What every request passes before any route. Authenticating here means that no route can forget to."""

from collections.abc import Awaitable, Callable

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilothouse.access.authentication import PLATFORM, authenticate, check_address, check_stranger, is_ingest
from pilothouse.access.network import MARK_HEADER
from pilothouse.access.platform import Platform
from pilothouse.app.entrances import GATEWAY, STREAM, is_batch, is_signing_in, largest_body
from pilothouse.app.failures import as_our_error, error_response
from pilothouse.app.headers import default_headers, with_headers
from pilothouse.app.mounting import own_scope
from pilothouse.app.operating.watching import Watcher, watched
from pilothouse.app.pages import is_page, is_sign_in_page, refusal_page
from pilothouse.core.errors import Forbidden, NotFound, PilothouseError, Unauthorized
from pilothouse.core.in_sandbox import serves_mcp_only
from pilothouse.core.requests import route_path
from pilothouse.sandboxes.guest.manifest import KEY_NAME


class Gate:
    def __init__(self, app: ASGIApp, platform: Platform, ensure_started: Callable[[], Awaitable[None]]) -> None:
        self._app = app
        self._platform = platform
        self._ensure_started = ensure_started
        self._is_mcp_only = serves_mcp_only()
        self.watchers: list[Watcher] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope = own_scope(scope, self._platform.settings.public_url)
        scope[PLATFORM] = self._platform
        if scope["type"] == "websocket":
            await self._websocket(scope, receive, send)
        elif self.watchers:
            await watched(self._http, self.watchers, scope, receive, send)
        else:
            await self._http(scope, receive, send)

    async def _websocket(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        try:
            _refuse_agents(connection)
            check_address(connection, self._platform)
            has_stream = not (self._platform.settings.traces_only or self._is_mcp_only)
            is_welcome = has_stream and route_path(connection) == STREAM
        except PilothouseError:
            is_welcome = False
        if is_welcome:
            await self._ensure_started()
            await self._app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _http(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        send = with_headers(send, default_headers(self._platform.settings.public_url, scope["root_path"]))
        try:
            _refuse_agents(request)
            if self._is_mcp_only:
                await _require_manifest_key(request)
            # Both kinds of ingest authenticate and limit bodies themselves, so as to keep count of what they refuse.
            if is_batch(request) and not self._platform.settings.traces_only:
                check_address(request, self._platform)
            elif not is_ingest(request):
                receive = _limited(receive, largest_body(request))
                if route_path(request).startswith(GATEWAY):
                    check_address(request, self._platform)
                elif self._platform.policy.has_members and (is_signing_in(request) or is_sign_in_page(request)):
                    await check_stranger(request, self._platform)
                elif route_path(request) != "/healthz":
                    await authenticate(request)
            await self._ensure_started()
        except Exception as raised:
            if is_page(request) and not self._is_mcp_only:
                response = await to_thread.run_sync(refusal_page, request, as_our_error(request, raised))
            else:
                response = await error_response(request, raised)
            await response(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _refuse_agents(connection: HTTPConnection) -> None:
    if MARK_HEADER in connection.headers:
        raise Forbidden("An agent's tools may not reach a console.", code="agent_request")


async def _require_manifest_key(request: Request) -> None:
    if route_path(request) != "/mcp":
        raise NotFound("The console of a bootstrapped sandbox serves /mcp alone.")
    caller = await authenticate(request)
    if caller.key is None or caller.label != KEY_NAME:
        raise Unauthorized("The console of a bootstrapped sandbox takes its manifest's token alone.")


def _limited(receive: Receive, largest: int) -> Receive:
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > largest:  # FastAPI would turn any other kind of error into a 400.
            raise HTTPException(413, f"The body is over this route's limit of {largest >> 20} MB.")
        return message

    return counted
