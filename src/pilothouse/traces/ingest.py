"""From a request's body to the disk: read, set files aside, mask secrets, redact, store, announce."""

from collections.abc import Callable
from typing import NamedTuple

from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.errors import BadRequest, TooLarge
from pilothouse.telemetry import otlp_protobuf
from pilothouse.telemetry.facts import is_placeholder
from pilothouse.telemetry.spans import Batch, MalformedError, Span, TooManySpansError
from pilothouse.telemetry.values import map_strings
from pilothouse.traces import files
from pilothouse.traces.admission import MAX_BODY, too_large
from pilothouse.traces.feature import Traces
from pilothouse.traces.relaying import relay
from pilothouse.traces.store.interface import MAX_SPANS_PER_TRACE

Reader = Callable[[bytes], Batch]


class Receipt(NamedTuple):
    accepted: int
    rejected: int
    reason: str


def ingest_otlp(traces: Traces, caller: Caller, body: bytes) -> Receipt:
    return ingest(traces, caller, body, otlp_protobuf.read_traces)


def ingest(traces: Traces, caller: Caller, body: bytes, read: Reader) -> Receipt:
    """Every accepted span is on disk when this returns."""
    caller.require_scope("traces:write")
    caller.check_quota("trace_ingest")
    if len(body) > MAX_BODY:
        raise too_large()
    tenant_id = caller.tenant_id
    scrubber = traces.platform.vault.scrubber(tenant_id)
    try:
        batch = read(body)
    except MalformedError as error:
        raise BadRequest(scrubber.scrub(str(error)), code="malformed_body") from None
    except TooManySpansError as error:
        raise TooLarge(str(error)) from None
    spans = [span for span in batch.spans if not is_placeholder(span)]
    if refused := _store(traces, tenant_id, spans, scrubber, may_hold_secrets=scrubber.suspects(body)):
        batch.reject("spans of a full trace", f"a trace holds at most {MAX_SPANS_PER_TRACE:,}", refused)
    traces.admission.count(len(batch.spans) - refused, batch.rejected)
    caller.record_usage("trace_ingest")
    return Receipt(len(batch.spans) - refused, batch.rejected, scrubber.scrub("; ".join(batch.reasons)))


def store_spans(traces: Traces, tenant_id: str, spans: list[Span]) -> None:
    """For the console's own spans, which need nobody's permission and count against no quota."""
    _store(traces, tenant_id, spans, traces.platform.vault.scrubber(tenant_id), may_hold_secrets=True)


def _store(traces: Traces, tenant_id: str, spans: list[Span], scrubber: Scrubber, *, may_hold_secrets: bool) -> int:
    """The one way to the disk. Gives how many spans were left out because their trace is full."""
    redactor = traces.rulebook.redactor(tenant_id)
    if traces.lender:  # While they still hold their files, and without the secrets that only this console knows.
        _mask(spans, scrubber.scrub)
        relay(traces.lender, spans)
    if redactor:
        redactor.mask_named(spans)
    files.set_aside(traces.platform.blobs, tenant_id, spans)
    # Secrets first: a rule that took a part of one would leave the rest unknown to the scrubber.
    if may_hold_secrets:
        _mask(spans, scrubber.scrub)
    if redactor:
        redactor.mask_matches(spans)
    summaries, refused = traces.store.write(tenant_id, spans)
    traces.announcer.note(tenant_id, summaries)
    return refused


def _mask(spans: list[Span], scrub: Callable[[str], str]) -> None:
    masked: dict[str, str] = {}

    def mask(text: str) -> str:
        if text not in masked:
            masked[text] = scrub(text)
        return masked[text]

    for origin in {id(span.origin): span.origin for span in spans}.values():
        origin.resource, origin.scope_attributes = map_strings([origin.resource, origin.scope_attributes], mask)
        origin.scope, origin.scope_version = mask(origin.scope), mask(origin.scope_version)
    for span in spans:
        span.name, span.status_message = mask(span.name), mask(span.status_message)
        span.attributes, span.links = map_strings(span.attributes, mask), map_strings(span.links, mask)
        for event in span.events:
            event.name, event.attributes = mask(event.name), map_strings(event.attributes, mask)
