"""One model of an agent's run, worked out from its spans' facts alone."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from pilothouse.llm.prices import PriceBook, Quote
from pilothouse.telemetry.calls import ModelCall, ToolCall, model_calls, tool_calls
from pilothouse.telemetry.content import Exchange
from pilothouse.telemetry.facts import Facts, Place, read_span
from pilothouse.telemetry.failure import ErrorClass, explain_failure
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.tree import Tree, by_end
from pilothouse.telemetry.usage import Usage


class Run(Struct):
    tree: Tree
    # The outermost agent span, else the root, else the earliest span.
    lead: Facts
    agent: str | None
    action: str | None
    place: Place
    user: str | None
    conversation: str | None
    start_us: int
    duration_us: int
    waiting_us: int
    error_class: ErrorClass | None
    error: str | None
    calls: list[ModelCall]
    tools: list[ToolCall]

    @property
    def is_request(self) -> bool:
        """False for a health check or the like: a trace with no agent, model or tool span."""
        return bool(self.calls or self.tools) or self.lead.kind == "agent"

    @property
    def first_call(self) -> ModelCall | None:
        for call in self.calls:
            if call.model and call.is_request:
                return call
        return next((call for call in self.calls if call.model), None)

    def usage(self) -> Usage:
        counts = [call.usage for call in self.calls if call.usage]
        if not counts:
            # A call that was refused used nothing; one that answered without counts used an unknown number.
            unknown = any(call.spans[0].error is None for call in self.calls)
            return Usage() if unknown else Usage(0, 0, 0, 0, 0)
        return Usage(*map(_total, zip(*map(astuple, counts), strict=True)))


class ReadTrace(NamedTuple):
    # Both by span id.
    spans: dict[str, Span]
    exchanges: dict[str, Exchange]
    run: Run


def read_trace(stored: list[Span]) -> ReadTrace:
    """A stored trace, read again in full."""
    spans = {span.span_id: span for span in join_logs(stored)}
    read = [read_span(span) for span in spans.values()]
    run = read_run([facts for facts, _ in read])
    assert run, "The store lists a trace only once it has a span."
    return ReadTrace(spans, {facts.id: exchange for facts, exchange in read}, run)


def read_run(facts: list[Facts]) -> Run | None:
    """None while only log records have come."""
    spans = [span for span in facts if span.kind != "log"]
    if not spans:
        return None
    tree = Tree(spans)
    calls = model_calls(tree)
    logs = [span for span in facts if span.kind == "log"] if len(spans) < len(facts) else []
    outermost = sorted(tree.spans, key=lambda span: tree.depth[span.id])
    agents = [span for span in outermost if span.kind == "agent"]
    agents = [span for span in agents if span.agent] or agents
    lead = agents[0] if agents else tree.root or tree.spans[0]
    # Of agents side by side (a hand-over or a second try), the last one says how the run ended.
    peers = [span for span in agents if tree.depth[span.id] == tree.depth[lead.id]]
    ending = max(peers or ([tree.root] if tree.root else tree.tops), key=by_end)
    # A run usually carries on after a failed tool, so that is no verdict while what is around it has yet to come.
    failed = ending.error is not None and (ending.kind != "tool" or ending is tree.root)
    error_class, error = explain_failure(tree, ending) if failed else (None, None)
    agent, action, user, conversation = lead.agent, lead.action, lead.user, lead.conversation
    start_us, end_us, waiting_us = lead.start_us, lead.end_us, 0
    for span in outermost:
        agent, action = agent or span.agent, action or span.action
        user, conversation = user or span.user, conversation or span.conversation
        start_us = span.start_us if span.start_us < start_us else start_us
        end_us = span.end_us if span.end_us > end_us else end_us
        waiting_us += span.waiting_us
    elapsed_us = end_us - start_us
    if tree.root:  # Work that goes on in the background after the run has answered is not part of its duration.
        frame = [*tree.tops, lead, ending]
        elapsed_us = max([span.end_us for span in frame]) - min([span.start_us for span in frame])
    waiting_us = min(waiting_us, elapsed_us)
    # In a trace that crosses services, the run belongs to the one that did the model's work.
    home = lead if agents or not calls else calls[0].spans[0]
    return Run(
        tree,
        lead,
        agent,
        action,
        _place(home.place, outermost),
        user,
        conversation,
        start_us,
        elapsed_us - waiting_us,
        waiting_us,
        error_class,
        error,
        calls,
        tool_calls(tree, calls, logs),
    )


def price_call(call: ModelCall, prices: PriceBook) -> tuple[float | None, Quote | None]:
    """The call's cost and where it came from; neither for a call that sent no counts and no cost."""
    usage = call.usage
    if usage is None:
        return (call.cost, Quote("reported", None)) if call.cost else (None, None)
    input = usage.input or 0
    quote = prices.quote(call.model, call.provider, call.spans[0].start_us / 1e6, input, call.cost is not None)
    if quote.rates is None:
        return call.cost, quote
    return quote.rates.cost(input, usage.output or 0, usage.cached_input or 0, usage.cache_write or 0), quote


def _place(place: Place, spans: list[Facts]) -> Place:
    for span in spans:
        if (other := span.place) is not place and other != place:
            place = Place(*(getattr(place, field) or getattr(other, field) for field in Place.__struct_fields__))
    return place


def _total(counts: tuple[int | None, ...]) -> int | None:
    return sum(filter(None, counts)) if counts.count(None) < len(counts) else None
