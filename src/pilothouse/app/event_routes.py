"""The event log over HTTP: a stream, and a poll for servers that cannot hold a connection open."""

import signal
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Query, Request
from starlette.responses import StreamingResponse

from pilothouse.access.authentication import CallerDep, PlatformDep, is_still_welcome
from pilothouse.app.mounting import is_wsgi
from pilothouse.app.schemas import EventPage, LiveEvent
from pilothouse.core.events import Change, Events

router = APIRouter(prefix="/api/events", tags=["Events"])

HEARTBEAT_SECONDS = 10

After = Annotated[int | None, Query(ge=0, description="The last event seen. Left out: only what comes from now on")]


@router.get("", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    request: Request,
    platform: PlatformDep,
    caller: CallerDep,
    after: After = None,
    last_event_id: Annotated[int | None, Header(ge=0)] = None,
) -> StreamingResponse:
    """Server-sent events, each `{type, id, status}`. Under WSGI it sends what is waiting and ends."""
    caller.require_scope("traces:read")
    last = await to_thread.run_sync(platform.events.last, caller.tenant_id)
    start = _start(after if last_event_id is None else last_event_id, last)
    frames = _frames(request, platform.events, caller.tenant_id, start)
    return StreamingResponse(frames, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


@router.get("/poll", response_model_exclude_unset=True)
def poll_events(platform: PlatformDep, caller: CallerDep, after: After = None) -> EventPage:
    caller.require_scope("traces:read")
    last = platform.events.last(caller.tenant_id)
    rows = platform.events.since(caller.tenant_id, after) if after is not None and after < last else []
    return EventPage(events=[_live(row) for row in rows], last=rows[-1].number if rows else last)


def _start(after: int | None, last: int) -> int:
    """A number from the future, as after a restore, would hide every event until the log caught up."""
    return last if after is None else min(after, last)


async def _frames(request: Request, events: Events, tenant_id: str, after: int) -> AsyncIterator[str]:
    yield f"retry: 2000\nid: {after}\n\n"
    next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
    async with aclosing(events.follow(tenant_id, after)) as batches:
        async for rows in batches:
            for row in rows:
                yield f"id: {row.number}\ndata: {_live(row).model_dump_json(exclude_unset=True)}\n\n"
            if is_wsgi(request) or _server_is_stopping():
                return
            if time.monotonic() > next_heartbeat:
                if not await is_still_welcome(request):
                    return
                yield ": still here\n\n"
                next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS


def _live(row: Change) -> LiveEvent:
    return LiveEvent(type=row.type, id=row.subject_id, status=row.status)


def _server_is_stopping() -> bool:
    """Uvicorn waits for open streams before it stops or reloads, and tells no app. Its signal handler knows."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))
