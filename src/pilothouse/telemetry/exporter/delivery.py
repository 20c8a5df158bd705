"""Turns spans into OTLP requests that fit the receiver's limit, whatever that turns out to be."""

import logging
from collections.abc import Callable

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import ReadableSpan

logger = logging.getLogger("pilothouse.instrument")

Send = Callable[[bytes], None]
USUAL_REQUEST_BYTES = 4 * 2**20
SHORTEST_CUT = 1000


class RequestTooLarge(Exception):
    pass


class TryLater(Exception):
    """The receiver is busy and named a wait, or it is out of reach and `after` is None."""

    def __init__(self, reason: str, after: float | None = None) -> None:
        super().__init__(reason)
        self.after = after


def deliver(spans: list[ReadableSpan], send: Send) -> None:
    request = encode_spans(spans)
    if len(spans) == 1:
        _deliver_alone(request, send)
    elif request.ByteSize() > USUAL_REQUEST_BYTES or not _fits(request, send):
        del request  # Or each level of halving would hold its own copy.
        deliver(spans[: len(spans) // 2], send)
        deliver(spans[len(spans) // 2 :], send)


def _fits(request: ExportTraceServiceRequest, send: Send) -> bool:
    try:
        send(request.SerializeToString())
    except RequestTooLarge:
        return False
    return True


def _deliver_alone(request: ExportTraceServiceRequest, send: Send) -> None:
    """A span too large by itself gives up its longest values, and keeps its place in the tree and its token counts."""
    span = request.resource_spans[0].scope_spans[0].spans[0]
    attributes = [*span.attributes, *(attribute for event in span.events for attribute in event.attributes)]
    while not _fits(request, send):
        longest = max((attribute.value.ByteSize() for attribute in attributes), default=0)
        if longest < SHORTEST_CUT:
            logger.warning("The span %r is too large for the receiver and was dropped.", span.name)
            return
        for attribute in attributes:
            if (size := attribute.value.ByteSize()) > longest // 2:
                logger.warning("The span %r is too large for the receiver: left out %s.", span.name, attribute.key)
                attribute.value.string_value = f"[{size:,} bytes left out: too large to send]"
