from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Annotated, cast

from fastapi import APIRouter, Query
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from pilothouse.access.authentication import CallerDep
from pilothouse.runs.feature import RunsDep
from pilothouse.runs.playground.opening import open_call
from pilothouse.runs.playground.schemas import ComparisonEvent, NewComparison, TracedCall
from pilothouse.runs.playground.starting import start_comparison

router = APIRouter(prefix="/api/playground", tags=["Playground"])

Id = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Left to the garbage collector, the calls would go on for a while after the client has left.
        async with aclosing(cast(AsyncGenerator[str, None], self.body_iterator)):
            await super().__call__(scope, receive, send)


@router.get("/call")
def read_traced_call(trace: Id, span: Id, runs: RunsDep, caller: CallerDep) -> TracedCall:
    """A traced model call as a prompt to edit, with the answer that it got."""
    return open_call(runs.traces, caller, trace, span)


@router.post("/runs", response_class=EventStream, status_code=200, responses={200: {"model": ComparisonEvent}})
def compare_models(new: NewComparison, runs: RunsDep, caller: CallerDep) -> EventStream:
    """Sends one prompt to each model at once. No tool runs. Closing the connection stops the calls."""
    comparison = start_comparison(runs, caller, new)

    async def lines() -> AsyncIterator[str]:
        async with aclosing(comparison.events()) as events:
            async for event in events:
                yield f"data: {event.model_dump_json()}\n\n" if event else ": waiting\n\n"

    return EventStream(lines(), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
