"""The operator's half. A grant's token is the only credential that counts here."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import APIRouter, Request, Response, WebSocket
from starlette.background import BackgroundTask
from starlette.responses import JSONResponse

from pilothouse.core.errors import Forbidden, Overloaded, PilothouseError, TooLarge, Unauthorized
from pilothouse.handoff.admission import is_granted_origin
from pilothouse.handoff.commands import ARGUMENTS, LARGEST_UPLOAD, Command, FramePoll
from pilothouse.handoff.errors import invalid_arguments
from pilothouse.handoff.feature import Handoff, HandoffDep
from pilothouse.handoff.gateway import carry_out
from pilothouse.handoff.schemas import CommandReply
from pilothouse.handoff.stream import serve_stream
from pilothouse.handoff.visit import Visit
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
    return await _answer(handoff, request, "unknown", _command)


@router.post(
    "/frame", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}, openapi_extra=POLL_BODY
)
async def poll_browser_frame(request: Request, handoff: HandoffDep) -> Response:
    """The newest frame, or 204 if there is none since `after`. It stands in for the stream under WSGI."""
    return await _answer(handoff, request, "stream", _frame)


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


async def _answer(
    handoff: Handoff, request: Request, tool: str, work: Callable[[Visit, Request], Awaitable[Response]]
) -> Response:
    """However it ends, the grant's origins can read the reply."""
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    origin = request.headers.get("origin", "")
    try:
        grant = await handoff.admission.grant_of(token.strip() if scheme.lower() == "bearer" else "")
    except Unauthorized as error:
        if origin != "" and await handoff.runs.in_worker(is_granted_origin, handoff.runs.platform.database, origin):
            error.headers |= _readable_by(origin)
        raise
    visit = Visit(handoff, grant, request, tool)
    try:
        with visit.audited():
            response = await work(visit, request)
    except PilothouseError as error:
        response = JSONResponse(error.body(), error.status, error.headers)
    if origin in grant.allowed_origins:
        response.headers.update(_readable_by(origin))
    response.background = BackgroundTask(_afterwards, visit)
    return response


def _afterwards(visit: Visit) -> None:
    visit.handoff.audit.write_unless_busy()
    if visit.standing:
        with suppress(Overloaded):
            note_watched(visit.handoff.runs, visit.standing.control, visit.grant.id)


async def _body(request: Request, largest: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > largest:
            raise _too_large()
    return bytes(body)


async def _command(visit: Visit, request: Request) -> Response:
    grant, runs = visit.grant, visit.handoff.runs
    body = await _body(request, LARGEST_UPLOAD_BODY if "upload" in grant.allowed_tools else LARGEST_BODY)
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
    visit.use(command.tool)
    arguments = ARGUMENTS[command.tool].read(command.arguments)
    visit.entry.details = arguments.details()
    reply = CommandReply(result=await carry_out(runs, grant, standing, arguments))
    return Response(reply.model_dump_json(), media_type="application/json")


async def _frame(visit: Visit, request: Request) -> Response:
    grant, body = visit.grant, await _body(request, LARGEST_BODY)
    standing = await visit.admit()
    visit.use("stream")
    after = FramePoll.read_json(body or b"{}").after
    visit.is_routine = after is not None  # A stream too is audited only as it starts.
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
