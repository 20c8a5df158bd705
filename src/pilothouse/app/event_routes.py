"""The event log over HTTP: a stream, and a poll for servers that cannot hold a connection open."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Query, Request
from starlette.responses import StreamingResponse

from pilothouse.access.authentication import CALLER, CallerDep, is_still_welcome
from pilothouse.access.caller import Caller
from pilothouse.app.operating.readiness import server_is_stopping
from pilothouse.app.schemas import EventPage, LiveEvent
from pilothouse.core.events import Change
from pilothouse.core.requests import is_wsgi
from pilothouse.runs.drafts import Piece
from pilothouse.runs.feature import Runs, RunsDep

router = APIRouter(prefix="/api/events", tags=["Events"])

HEARTBEAT_SECONDS = 10

After = Annotated[int | None, Query(ge=0, description="The last event seen. Left out: only what comes from now on")]


@router.get("", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    request: Request,
    runs: RunsDep,
    caller: CallerDep,
    after: After = None,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> StreamingResponse:
    """Server-sent events, each `{type, id, status}`. Under WSGI it sends what is waiting and ends."""
    caller.require_any_scope("traces:read", "runs:read")
    last = await to_thread.run_sync(runs.platform.events.last, caller.tenant_id)
    start = _start(after if last_event_id is None else last_event_id, last)
    frames = _frames(request, runs, caller, start)
    return StreamingResponse(frames, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/poll", response_model_exclude_unset=True)
def poll_events(runs: RunsDep, caller: CallerDep, after: After = None) -> EventPage:
    """With each reply that is streaming, whole, as a `run_output` event."""
    caller.require_any_scope("traces:read", "runs:read")
    events, outputs = runs.platform.events, []
    last = events.last(caller.tenant_id)
    rows = events.since(caller.tenant_id, after) if after is not None and after < last else []
    if caller.has_scope("runs:read"):
        texts = runs.drafts.texts(caller.tenant_id, runs.dispatcher.executions)
        outputs = [_output(Piece(run_id, 0, text)) for run_id, text in texts.items()]
    return EventPage(events=outputs + [_live(row) for row in rows], last=rows[-1].number if rows else last)


def _start(after: int | None, last: int) -> int:
    """A number from the future, as after a restore, would hide every event until the log caught up."""
    return last if after is None else min(after, last)


async def _frames(request: Request, runs: Runs, caller: Caller, after: int) -> AsyncIterator[str]:
    next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
    sees_output = caller.has_scope("runs:read")
    with runs.drafts.viewer(caller.tenant_id) as viewer:
        yield f"retry: 2000\nid: {after}\n\n"
        async with aclosing(runs.platform.events.follow(caller.tenant_id, after)) as batches:
            async for rows in batches:
                if any(row.type == "members" for row in rows) and not await _is_welcome_after_change(request, runs):
                    return
                frames = [f"data: {_json(_output(piece))}\n\n" for piece in viewer.news() if sees_output]
                if frames := frames + [f"id: {row.number}\ndata: {_json(_live(row))}\n\n" for row in rows]:
                    yield "".join(frames)
                if is_wsgi(request) or server_is_stopping():
                    return
                if time.monotonic() > next_heartbeat:
                    if not await is_still_welcome(request):
                        return
                    yield ": still here\n\n"
                    next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS


async def _is_welcome_after_change(request: Request, runs: Runs) -> bool:
    """The change may have been made by another process, a moment ago."""
    if request.scope[CALLER].key:
        runs.platform.keyring.forget_all()
    return await is_still_welcome(request)


def _json(event: LiveEvent) -> str:
    return event.model_dump_json(exclude_unset=True)


def _output(piece: Piece) -> LiveEvent:
    return LiveEvent(type="run_output", id=piece.run_id, status="running", text=piece.text, offset=piece.offset)


def _live(row: Change) -> LiveEvent:
    return LiveEvent(type=row.type, id=row.subject_id, status=row.status)
