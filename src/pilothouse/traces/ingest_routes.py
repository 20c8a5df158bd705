"""OTLP/HTTP and the native format. These routes authenticate for themselves, so as to record what they refuse."""

from collections.abc import Callable
from functools import partial
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from pilothouse.access.authentication import CallerDep, authenticate
from pilothouse.access.caller import Caller
from pilothouse.core.errors import NotFound, PilothouseError, UnsupportedMedia
from pilothouse.telemetry import native, otlp_json, otlp_protobuf
from pilothouse.traces import refusals
from pilothouse.traces.feature import Traces, TracesDep
from pilothouse.traces.ingest import Reader, Receipt, ingest
from pilothouse.traces.schemas import IngestStatus

router = APIRouter(tags=["Ingest"])

_JSON, _PROTOBUF = "application/json", "application/x-protobuf"
_TRACE_READERS: dict[str, Reader] = {_PROTOBUF: otlp_protobuf.read_traces, _JSON: otlp_json.read_traces}
_LOG_READERS: dict[str, Reader] = {_PROTOBUF: otlp_protobuf.read_logs, _JSON: otlp_json.read_logs}


def _body(*media_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {media_type: {"schema": {"type": "object"}} for media_type in media_types}
    return {"requestBody": {"required": True, "content": content}}


@router.post("/v1/traces", openapi_extra=_body(_PROTOBUF, _JSON))
@router.post("/api/public/otel/v1/traces", name="ingest_langfuse_traces", openapi_extra=_body(_PROTOBUF, _JSON))
async def ingest_traces(request: Request, traces: TracesDep) -> Response:
    """OTLP/HTTP, plain or gzip. A span that cannot be read is counted in the reply's `partialSuccess`."""
    return await _otlp(request, traces, _TRACE_READERS, "rejectedSpans")


@router.post("/v1/logs", openapi_extra=_body(_PROTOBUF, _JSON))
async def ingest_logs(request: Request, traces: TracesDep) -> Response:
    """Joins GenAI message events to their spans, and ignores other records."""
    return await _otlp(request, traces, _LOG_READERS, "rejectedLogRecords")


@router.post("/v1/metrics", openapi_extra=_body(_PROTOBUF, _JSON))
async def ingest_metrics(request: Request, traces: TracesDep) -> Response:
    """Accepted and ignored, so that an exporter of all three signals logs no errors."""

    def discard(caller: Caller, _: bytes) -> Receipt:
        caller.require_scope("traces:write")
        return Receipt(0, 0, "")

    return await _reply_as_otlp(request, traces, discard, "rejectedDataPoints")


@router.post("/v1/{rest:path}", include_in_schema=False)
async def refuse_other_signal(request: Request, traces: TracesDep) -> Response:
    def refuse(_caller: Caller, _body: bytes) -> Receipt:
        raise NotFound("Traces go to /v1/traces. OTEL_EXPORTER_OTLP_ENDPOINT takes the address without that path.")

    return await _reply_as_otlp(request, traces, refuse, "")


@router.post("/api/traces", status_code=202, response_class=Response, openapi_extra=_body(_JSON))
async def ingest_native_traces(request: Request, traces: TracesDep) -> Response:
    """The native JSON format. The reply is empty unless something was left out."""
    receipt = await _receive(request, traces, partial(ingest, traces, read=native.read_traces))
    if receipt.rejected:
        return JSONResponse({"rejected": receipt.rejected, "reason": receipt.reason}, 202)
    return Response(status_code=202)


@router.get("/api/ingest_status")
def ingest_status(traces: TracesDep, caller: CallerDep) -> IngestStatus:
    return refusals.ingest_status(traces, caller)


async def _otlp(request: Request, traces: Traces, readers: dict[str, Reader], rejected_field: str) -> Response:
    def work(caller: Caller, body: bytes) -> Receipt:
        if (read := readers.get(media_type := _media_type(request))) is None:
            sent = f"is {media_type[:100]!r}" if media_type else "is missing"
            raise UnsupportedMedia(f"Content-Type {sent}. Send {_PROTOBUF} or {_JSON}.")
        return ingest(traces, caller, body, read)

    return await _reply_as_otlp(request, traces, work, rejected_field)


async def _reply_as_otlp(
    request: Request, traces: Traces, work: Callable[[Caller, bytes], Receipt], rejected_field: str
) -> Response:
    """In the encoding of the request, as the specification asks."""
    as_protobuf = _media_type(request) == _PROTOBUF
    try:
        _, rejected, reason = await _receive(request, traces, work)
    except PilothouseError as error:
        if as_protobuf:
            status = Status(message=error.message).SerializeToString()
            return Response(status, error.status, error.headers, _PROTOBUF)
        return JSONResponse(error.body() | {"message": error.message}, error.status, error.headers)
    if as_protobuf:
        # The three signals' replies are the same on the wire.
        left_out = ExportTracePartialSuccess(rejected_spans=rejected, error_message=reason) if rejected else None
        return Response(ExportTraceServiceResponse(partial_success=left_out).SerializeToString(), media_type=_PROTOBUF)
    return JSONResponse({"partialSuccess": {rejected_field: str(rejected), "errorMessage": reason}} if rejected else {})


async def _receive(request: Request, traces: Traces, work: Callable[[Caller, bytes], Receipt]) -> Receipt:
    caller = None
    path = request.scope["path"]
    try:
        caller = await authenticate(request)
        receipt = await traces.admission.handle(request, partial(work, caller))
    except PilothouseError as error:
        if "check" not in request.query_params:  # `pilothouse status` is no exporter in trouble.
            await to_thread.run_sync(refusals.record, traces, caller, path, error.status, error.message)
        raise
    if receipt.rejected:
        reason = f"{receipt.rejected} left out, {receipt.accepted} stored: {receipt.reason}"
        await to_thread.run_sync(refusals.record, traces, caller, path, 400, reason)
    return receipt


def _media_type(request: Request) -> str:
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    return _PROTOBUF if media_type == "application/protobuf" else media_type
