"""The operator's half. A grant's token is the only credential that counts here."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import APIRouter, Request, Response, WebSocket
from starlette.background import BackgroundTask
from starlette.responses import JSONResponse

from pilothouse.core.errors import Forbidden, Overloaded, PilothouseError, TooLarge, Unauthorized
from pilothouse.handoff.admission import is_granted_origin, require_tool
from pilothouse.handoff.audit import audit_entry
from pilothouse.handoff.commands import ARGUMENTS, LARGEST_UPLOAD, Command, FramePoll
from pilothouse.handoff.errors import invalid_arguments
from pilothouse.handoff.feature import Handoff, HandoffDep
from pilothouse.handoff.gateway import carry_out
from pilothouse.handoff.models import AuditEntry, Grant
from pilothouse.handoff.pace import COSTS
from pilothouse.handoff.schemas import CommandReply
from pilothouse.handoff.standing import Standing, read_standing
from pilothouse.handoff.stream import serve_stream
from pilothouse.runs.browsing.control import note_watched

router = APIRouter(prefix="/browser", tags=["Browser hand-off"])

LARGEST_BODY = 1024 * 1024
LARGEST_UPLOAD_BODY = LARGEST_UPLOAD * 4 // 3 + LARGEST_BODY
FIRST_FRAME_SECONDS = 2
PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "3600",
}


def _json_body(required: list[str], **properties: object) -> dict[str, object]:
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


COMMAND_BODY = _json_body(["tool"], tool={"enum": list(ARGUMENTS)}, arguments={"type": "object"})
POLL_BODY = _json_body([], after={"type": "integer", "description": "The X-Frame of the last reply"})


@router.post("/control", response_model=CommandReply, openapi_extra=COMMAND_BODY)
async def send_browser_command(request: Request, handoff: HandoffDep) -> Response:
    """With a grant's token as the Bearer token. docs/handoff.md gives each tool's arguments."""
    return await _Visit(handoff, request).answer(_command)


@router.post(
    "/frame", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}, openapi_extra=POLL_BODY
)
async def poll_browser_frame(request: Request, handoff: HandoffDep) -> Response:
    """The newest frame, or 204 if there is none since `after`. It stands in for the stream under WSGI."""
    return await _Visit(handoff, request).answer(_frame)


@router.options("/control", include_in_schema=False)
@router.options("/frame", include_in_schema=False)
def allow_granted_origins(request: Request, handoff: HandoffDep) -> Response:
    origin = request.headers.get("origin", "")
    if not is_granted_origin(handoff.runs.platform.database, origin):
        raise Forbidden("No grant has this origin among its allowed_origins.", code="ORIGIN_NOT_ALLOWED")
    return Response(status_code=204, headers=_readable_by(origin) | PREFLIGHT)


@router.websocket("/stream")
async def stream_browser(socket: WebSocket, handoff: HandoffDep) -> None:
    await serve_stream(handoff, socket)


class _Visit:
    """One request with a grant. However it ends, the grant's origins can read the reply, and the trail has it."""

    grant: Grant
    entry: AuditEntry

    def __init__(self, handoff: Handoff, request: Request) -> None:
        self.handoff, self._request = handoff, request
        self.is_audited = True
        self._standing: Standing | None = None

    async def answer(self, work: Callable[["_Visit"], Awaitable[Response]]) -> Response:
        handoff, headers = self.handoff, self._request.headers
        scheme, _, token = headers.get("authorization", "").strip().partition(" ")
        origin = headers.get("origin", "")
        try:
            self.grant = await handoff.admission.grant_of(token.strip() if scheme.lower() == "bearer" else "")
        except Unauthorized as error:
            if origin != "" and await handoff.runs.in_worker(is_granted_origin, handoff.runs.platform.database, origin):
                error.headers |= _readable_by(origin)
            raise
        self.entry = audit_entry(self.grant, "unknown")
        try:
            handoff.allowance_of(self.grant.id).spend()
            handoff.audit.require_room()
            response = await work(self)
        except PilothouseError as error:
            self.entry.outcome, self.is_audited = error.code, not isinstance(error, Overloaded)
            response = JSONResponse(error.body(), error.status, error.headers)
        except BaseException:
            self.entry.outcome = PilothouseError.code
            raise
        finally:
            if self.is_audited:
                handoff.note(self.entry)
        if origin in self.grant.allowed_origins:
            response.headers.update(_readable_by(origin))
        response.background = BackgroundTask(self._afterwards)
        return response

    async def body(self, largest: int) -> bytes:
        body = bytearray()
        async for chunk in self._request.stream():
            body += chunk
            if len(body) > largest:
                raise _too_large()
        return bytes(body)

    async def admit(self) -> Standing:
        self.handoff.admission.require_origin(self.grant, self._request)
        standing = await read_standing(self.handoff.runs, self.grant)
        standing.require(self.grant)
        self._standing = standing
        return standing

    def _afterwards(self) -> None:
        self.handoff.audit.write_unless_busy()
        if self._standing:
            with suppress(Overloaded):
                note_watched(self.handoff.runs, self._standing.control, self.grant.id)


async def _command(visit: _Visit) -> Response:
    grant, runs = visit.grant, visit.handoff.runs
    body = await visit.body(LARGEST_UPLOAD_BODY if "upload" in grant.allowed_tools else LARGEST_BODY)
    try:
        is_large = len(body) > LARGEST_BODY
        command = await runs.in_worker(Command.read_json, body) if is_large else Command.read_json(body)
        if command.tool not in ARGUMENTS:
            raise invalid_arguments(f"There is no such tool. The tools are {', '.join(ARGUMENTS)}.")
        visit.entry.tool = command.tool
    finally:  # That access has ended matters more than what was asked.
        standing = await visit.admit()
    if is_large and command.tool != "upload":
        raise _too_large()
    require_tool(grant, command.tool)
    visit.handoff.allowance_of(grant.id).spend(COSTS.get(command.tool, 0))
    arguments = ARGUMENTS[command.tool].read(command.arguments)
    visit.entry.details = arguments.details()
    reply = CommandReply(result=await carry_out(runs, grant, standing, arguments))
    return Response(reply.model_dump_json(), media_type="application/json")


async def _frame(visit: _Visit) -> Response:
    grant, visit.entry.tool = visit.grant, "stream"
    body = await visit.body(LARGEST_BODY)
    standing = await visit.admit()
    require_tool(grant, "stream")
    after = FramePoll.read_json(body or b"{}").after
    visit.is_audited = after is None  # As a stream is: when it starts.
    with visit.handoff.relays.viewer(grant, standing, will_return=True) as viewer, suppress(TimeoutError):
        async with asyncio.timeout(FIRST_FRAME_SECONDS):
            while not (viewer.relay.frame or viewer.ended.done()):
                viewer.has_news.clear()
                await viewer.has_news.wait()
    if viewer.ended.done():
        raise viewer.ended.result()
    frame, ceiling = viewer.relay.frame, visit.handoff.polling_ceiling_of(grant.id, grant.max_fps)
    if frame is None or frame.number == after or ceiling.seconds_to_wait() > 0:
        return Response(status_code=204)
    ceiling.note_sent()
    return Response(frame.data, media_type="image/jpeg", headers={"X-Frame": str(frame.number)})


def _readable_by(origin: str) -> dict[str, str]:
    exposed = "X-Frame, Retry-After"
    return {"Access-Control-Allow-Origin": origin, "Access-Control-Expose-Headers": exposed, "Vary": "Origin"}


def _too_large() -> TooLarge:
    return TooLarge(f"A command may be {LARGEST_BODY >> 20} MB, and an upload's files {LARGEST_UPLOAD >> 20} MB.")
