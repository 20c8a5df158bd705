"""The trace of a model call that belongs to no run."""

from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.run import price_call, read_run
from pilothouse.telemetry.spans import Origin, Span
from pilothouse.traces.feature import Traces
from pilothouse.traces.ingest import store_spans
from pilothouse.traces.price_list import price_book


def nameless_origin() -> Origin:
    """With a service's name, the call would register an observed agent under that."""
    return Origin({}, "pilothouse")


def store_priced_call(traces: Traces, tenant_id: str, span: Span) -> tuple[float | None, bool]:
    """Returns the cost that its trace will show, and whether that is an estimate."""
    cost, quote = None, None
    if (run := read_run([read_span(span)[0]])) and run.calls:
        cost, quote = price_call(run.calls[0], price_book(traces.platform.database, tenant_id))
    store_spans(traces, tenant_id, [span])
    return cost, bool(cost and quote and quote.rates)
