"""The lanes that stored spans give."""

from collections.abc import Iterator, Sequence

from pilothouse.llm.prices import PriceBook
from pilothouse.runs.conversations.reported import ReadTrace
from pilothouse.sessions.timeline_schemas import Lanes, LlmEntry, MessageEntry, ToolEntry
from pilothouse.sessions.timelines.entries import Place, llm_entry, message_entry, text_of, tool_entry
from pilothouse.sessions.timelines.repeats import without_repeats
from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.run import price_call
from pilothouse.telemetry.usage import Usage
from pilothouse.traces.store.interface import Summary, TraceStore, moment_at


def add_traces(lanes: Lanes, store: TraceStore, tenant_id: str, trace_ids: Sequence[str], prices: PriceBook) -> None:
    """As the turns of one conversation: the history that each brings again is left out."""
    previous = None
    for summary, spans in without_repeats(store.read_many(tenant_id, trace_ids)):
        trace = ReadTrace(summary, spans)
        lanes.message += _messages(trace, previous)
        lanes.llm += _model_calls(trace, prices)
        lanes.tool += _tool_calls(trace)
        previous = summary


def add_inner_calls(
    lanes: Lanes, store: TraceStore, tenant_id: str, trace_ids: Sequence[str], prices: PriceBook
) -> None:
    """What the host's own code did inside a run, of which the run's log knows nothing."""
    known = {(entry.trace_id, entry.span_id) for entry in (*lanes.llm, *lanes.tool)}
    for summary, spans in store.read_many(tenant_id, trace_ids):
        trace = ReadTrace(summary, spans)
        lanes.llm += [each for each in _model_calls(trace, prices) if (each.trace_id, each.span_id) not in known]
        lanes.tool += [
            each for each in _tool_calls(trace) if each.span_id and (each.trace_id, each.span_id) not in known
        ]


def _messages(trace: ReadTrace, previous: Summary | None) -> Iterator[MessageEntry]:
    trace_id = trace.summary.trace_id
    spoken = [(trace.message(at), trace.span_of(at)) for at in trace.own_places(previous)]
    # History comes with the call that was given it, and must not follow the question that it led up to.
    starts = [message.created_at for message, _ in spoken]
    for at in reversed(range(len(spoken) - 1)):
        if spoken[at][1] == spoken[at + 1][1]:
            starts[at] = min(starts[at], starts[at + 1])
    for (message, span_id), start in zip(spoken, starts, strict=True):
        if message.role != "tool" and (text := text_of(message)):
            yield message_entry(Place(f"message-{message.id}", start, None, trace_id, span_id), message.role, text)


def _model_calls(trace: ReadTrace, prices: PriceBook) -> Iterator[LlmEntry]:
    for call in trace.run.calls:
        span, usage = call.spans[0], call.usage or Usage()
        if span.kind in ("llm", "embedding"):
            yield llm_entry(
                _place_of("llm", trace, span),
                call.model,
                tokens=(usage.input, usage.output),
                cost=price_call(call, prices)[0],
                error=None if span.error is None else span.error or "The call failed without a message.",
            )


def _tool_calls(trace: ReadTrace) -> Iterator[ToolEntry]:
    trace_id, ends = trace.summary.trace_id, {span.id: span.end_us for span in trace.run.tree.spans}
    for number, (call, use) in enumerate(zip(trace.run.tools, trace.tool_uses, strict=True)):
        if call.span:
            place = _place_of("tool", trace, call.span)
        else:  # Only the model's request for it was traced.
            asked_us = ends.get(call.asked_in[0] if call.asked_in else "", trace.summary.start_us)
            place = Place(f"tool-{trace_id}-{number}", moment_at(asked_us), None, trace_id)
        yield tool_entry(place, use.name, use.arguments, use.result, use.error)


def _place_of(lane: str, trace: ReadTrace, span: Facts) -> Place:
    trace_id, duration_ms = trace.summary.trace_id, (span.end_us - span.start_us) / 1000
    return Place(f"{lane}-{trace_id}-{span.id}", moment_at(span.start_us), duration_ms, trace_id, span.id)
