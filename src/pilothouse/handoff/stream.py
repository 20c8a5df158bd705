"""The live view's WebSocket: frames and status out, and nothing in but a token and pings."""

import asyncio
import time
from contextlib import ExitStack, suppress
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from pilothouse.core.errors import BadRequest, PilothouseError, Unauthorized
from pilothouse.handoff.feature import Handoff
from pilothouse.handoff.pace import FrameCeiling
from pilothouse.handoff.relay import Viewer
from pilothouse.handoff.visit import Visit

AUTHENTICATE_SECONDS = 5
STATUS_SECONDS = 5
CLOSE_SECONDS = 1
CLOSE_CODE = 4001
LONGEST_MESSAGE = 4096


async def serve_stream(handoff: Handoff, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept()
        try:
            with ExitStack() as leaving:
                await _show(socket, await _admit(handoff, socket, leaving))
        except PilothouseError as error:
            with suppress(TimeoutError):
                async with asyncio.timeout(CLOSE_SECONDS):  # A viewer that has stalled takes no more.
                    await socket.send_json({"type": "error", "message": error.message, **error.body()})
                    await socket.close(CLOSE_CODE, error.code)


async def _admit(handoff: Handoff, socket: WebSocket, leaving: ExitStack) -> Viewer:
    visit = Visit(handoff, await handoff.admission.grant_of(await _token(socket)), socket, "stream")
    try:
        with visit.audited():
            standing = await visit.admit()
            visit.use("stream")
            return leaving.enter_context(handoff.relays.viewer(visit.grant, standing))
    finally:
        await handoff.runs.in_worker(handoff.audit.write_unless_busy)


async def _token(socket: WebSocket) -> str:
    how = f'Send {{"type": "authenticate", "token": ...}} first, within {AUTHENTICATE_SECONDS} seconds.'
    try:
        async with asyncio.timeout(AUTHENTICATE_SECONDS):
            message = await _receive(socket)
    except TimeoutError:
        raise Unauthorized(how, code="AUTHENTICATION_TIMEOUT") from None
    match message:
        case {"type": "authenticate", "token": str(token)} if len(message) == 2:
            return token
    raise Unauthorized(how, code="AUTHENTICATION_REQUIRED")


async def _receive(socket: WebSocket) -> Any:
    """None for anything but a short JSON text."""
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    with suppress(msgspec.DecodeError, RecursionError):
        if len(text := message.get("text") or "") <= LONGEST_MESSAGE:
            return msgspec.json.decode(text)
    return None


async def _show(socket: WebSocket, viewer: Viewer) -> None:
    """It ends by raising the reason."""
    is_ready = asyncio.Event()
    tasks: list[asyncio.Future[Any]] = [
        asyncio.create_task(_answer_pings(socket, is_ready)),
        asyncio.create_task(_send_news(socket, viewer, is_ready)),
    ]
    try:
        await asyncio.wait([viewer.ended, *tasks], return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    if any(isinstance(outcome, WebSocketDisconnect) for outcome in outcomes):
        raise WebSocketDisconnect
    raise next((outcome for outcome in outcomes if isinstance(outcome, Exception)), None) or viewer.ended.result()


async def _answer_pings(socket: WebSocket, is_ready: asyncio.Event) -> None:
    while await _receive(socket) == {"type": "ping"}:
        await is_ready.wait()
        await socket.send_json({"type": "pong"})
    await is_ready.wait()
    raise BadRequest('The stream takes only {"type": "ping"}. Send commands to control_url.', code="INVALID_MESSAGE")


async def _send_news(socket: WebSocket, viewer: Viewer, is_ready: asyncio.Event) -> None:
    relay, ceiling = viewer.relay, FrameCeiling(viewer.grant.max_fps)
    sent_frame, sent_status, next_status = None, None, 0.0
    while not viewer.ended.done():
        viewer.has_news.clear()
        frame_due_in = None
        if relay.page:
            status = viewer.standing.status(viewer.grant, relay.page)
            if status != sent_status or time.monotonic() >= next_status:
                kind = "status" if sent_status else "ready"
                sent_status, next_status = status, time.monotonic() + STATUS_SECONDS
                await socket.send_json({"type": kind, **status.model_dump(mode="json")})
                is_ready.set()
        if sent_status and relay.frame and relay.frame is not sent_frame:
            if (wait := ceiling.seconds_to_wait()) > 0:
                frame_due_in = wait
            else:
                sent_frame = relay.frame
                ceiling.note_sent()
                await socket.send_bytes(sent_frame.data)
        with suppress(TimeoutError):
            async with asyncio.timeout(frame_due_in):
                await viewer.has_news.wait()
