from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from pilothouse.access.authentication import CallerDep
from pilothouse.core.blobs import blob_response
from pilothouse.core.replies import json_reply
from pilothouse.traces import deleting, exporting, reading, scoring
from pilothouse.traces.feature import TracesDep
from pilothouse.traces.schemas import (
    ArrivalPage,
    ArrivalQuery,
    DeleteQuery,
    Deletion,
    ExportQuery,
    Facets,
    NewScore,
    ScoreReply,
    SpanReply,
    TracePage,
    TraceQuery,
    TraceReply,
)

router = APIRouter(prefix="/api/traces", tags=["Traces"])


@router.get("", response_model=TracePage)
def list_traces(query: Annotated[TraceQuery, Query()], traces: TracesDep, caller: CallerDep) -> Response:
    """Newest first. `attr.KEY=value` and `score.NAME=value` filter too."""
    return json_reply(reading.list_traces(traces, caller, query))


@router.delete("")
def delete_traces(query: Annotated[DeleteQuery, Query()], traces: TracesDep, caller: CallerDep) -> Deletion:
    """Deletes up to 1,000 matching traces. Call again while `more` is true."""
    return deleting.delete_traces(traces, caller, query)


@router.get("/arrivals", response_model=ArrivalPage)
def list_arrivals(query: Annotated[ArrivalQuery, Query()], traces: TracesDep, caller: CallerDep) -> Response:
    """For a live tail: the traces that got spans since the call before, whenever they began."""
    return json_reply(reading.list_arrivals(traces, caller, query))


@router.get("/facets")
def list_facets(traces: TracesDep, caller: CallerDep) -> Facets:
    """The values that the filters can take."""
    return reading.list_facets(traces, caller)


@router.get("/export", response_class=StreamingResponse)
def export_traces(query: Annotated[ExportQuery, Query()], traces: TracesDep, caller: CallerDep) -> Response:
    name, media_type = {
        "jsonl": ("traces.jsonl", "application/x-ndjson"),
        "otlp": ("traces.otlp.json", "application/json"),
        "parquet": ("traces.parquet", "application/vnd.apache.parquet"),
    }[query.format]
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(exporting.export_traces(traces, caller, query), 200, headers, media_type)


@router.get("/{id}", response_model=TraceReply)
def get_trace(id: str, traces: TracesDep, caller: CallerDep, attributes: bool = True) -> Response:
    """By its id, or the first eight or more characters of it. `attributes=false` leaves out the spans' raw data."""
    return json_reply({"trace": reading.get_trace(traces, caller, id, attributes)})


@router.delete("/{id}", status_code=204)
def delete_trace(id: str, traces: TracesDep, caller: CallerDep) -> None:
    deleting.delete_trace(traces, caller, id)


@router.get("/{id}/spans/{span_id}", response_model=SpanReply)
def get_span(id: str, span_id: str, traces: TracesDep, caller: CallerDep) -> Response:
    return json_reply({"span": reading.get_span(traces, caller, id, span_id)})


@router.get("/{id}/files/{name}", response_class=Response)
def get_file(id: str, name: str, traces: TracesDep, caller: CallerDep) -> Response:
    """An image or document that a span carried."""
    return blob_response(*reading.get_file(traces, caller, id, name))


@router.post("/{id}/scores", status_code=201, response_model=ScoreReply)
def add_score(id: str, new: NewScore, traces: TracesDep, caller: CallerDep) -> Response:
    """A thumb is `feedback`, 1 or 0. A score may come before its trace."""
    return json_reply({"score": scoring.add_score(traces, caller, id, new)}, 201)


@router.delete("/{id}/scores/{score_id}", status_code=204)
def delete_score(id: str, score_id: str, traces: TracesDep, caller: CallerDep) -> None:
    scoring.delete_score(traces, caller, id, score_id)
