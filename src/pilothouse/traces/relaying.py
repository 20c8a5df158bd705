"""A console inside a sandbox sends each span that it stores on to the console that booted it."""

import logging
import time
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from pilothouse.telemetry.otlp_json import write_resource_spans
from pilothouse.telemetry.spans import KIND_LOG, Span

if TYPE_CHECKING:
    from pilothouse.telemetry.exporter.lent import Lender

logger = logging.getLogger(__name__)

RETRY_WAITS = (0.25, 1, 2)
# They name records of this console, which the other one does not have. The source is the lender's to say.
_LEFT_OUT = ("platform.agent_id", "pilothouse.agent.version", "pilothouse.run.id", "pilothouse.source")


def relay(lender: "Lender", spans: list[Span]) -> None:
    """Waits for the receipt, so that a run's trace is there by the time that its answer is."""
    from opentelemetry import context

    from pilothouse.telemetry.exporter.delivery import TryLater
    from pilothouse.telemetry.exporter.remote import Remote

    marked = [_marked(span, lender) for span in spans if span.kind != KIND_LOG]
    if not marked:
        return None
    body = msgspec.json.encode({"resourceSpans": write_resource_spans(marked)})
    # An instrumented HTTP client would otherwise trace the sending, without end.
    token = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
    try:
        remote = Remote(lender.url, lender.api_key, as_json=True)
        for wait in RETRY_WAITS:
            try:
                return remote.send(body)
            except TryLater:
                time.sleep(wait)
        remote.send(body)
    except Exception as error:
        logger.warning("%d spans could not be sent to the console that booted this sandbox: %r", len(marked), error)
    finally:
        context.detach(token)


def _marked(span: Span, lender: "Lender") -> Span:
    attributes = {key: value for key, value in span.attributes.items() if key not in _LEFT_OUT}
    origin = replace(span.origin, resource=span.origin.resource | lender.labels)
    return replace(span, attributes=attributes, origin=origin)
