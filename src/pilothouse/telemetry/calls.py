"""Which model calls and tool calls a trace made: each counted once, however many spans tell of it."""

from collections import Counter, defaultdict, deque

from msgspec import Struct

from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.tree import Tree, by_start
from pilothouse.telemetry.usage import Usage


class ModelCall(Struct, gc=False):
    # The span that the call is shown and counted on, then the others that tell of it.
    spans: list[Facts]
    model: str | None
    provider: str | None
    usage: Usage | None
    cost: float | None
    # False for an embedding, and for totals that stand in for calls which sent no counts.
    is_request: bool = True


class ToolCall(Struct, gc=False):
    name: str
    id: str | None
    span: Facts | None
    failed: bool
    # The span whose output asked for it, and its place among that output's calls.
    asked_in: tuple[str, int] | None = None


def model_calls(tree: Tree) -> list[ModelCall]:
    """In order of start."""
    calls: dict[str, ModelCall] = {}
    enclosing: dict[str, str] = {}
    inner: dict[str, list[str]] = defaultdict(list)
    totals: list[Facts] = []
    for span in tree.spans:
        around = enclosing.get(parent.id) if enclosing and (parent := tree.parent.get(span.id)) else None
        if span.kind in ("llm", "embedding"):
            calls[span.id] = ModelCall([span], span.model, span.provider, span.usage, span.cost, span.kind == "llm")
            if around and calls[around].spans[0].kind == span.kind:
                inner[around].append(span.id)
            enclosing[span.id] = span.id
            continue
        if around and span.kind not in ("tool", "agent"):
            enclosing[span.id] = around
        else:
            around = None
        if span.usage and (span.kind == "thinking" or not (around and calls[around].usage)):
            totals.append(span)
    merged = _merge_nested(calls, inner) if inner else list(calls.values())
    merged.sort(key=lambda call: by_start(call.spans[0]))
    merged = _merge_same_response(merged)
    if len({call.spans[0].response_id is None for call in merged}) > 1:
        merged = _merge_same_counts(merged)
    if totals:
        merged += _uncovered_totals(tree, totals, merged)
        merged.sort(key=lambda call: by_start(call.spans[0]))
    return merged


def _merge_nested(calls: dict[str, ModelCall], inner: dict[str, list[str]]) -> list[ModelCall]:
    """A call span around one other tells of the same call. Around several it is a wrapper: a retry loop, say."""
    resolved: dict[str, list[ModelCall]] = {}
    for span_id, outer in reversed(calls.items()):
        within = [call for child in inner.get(span_id, ()) for call in resolved.pop(child)]
        if not within:
            within = [outer]
        elif len(within) == 1:
            within = [_absorb(outer, within[0])]
        else:
            response_id = outer.spans[0].response_id
            same = [call for call in within if response_id and call.spans[0].response_id == response_id]
            last = (same or within)[-1]
            if any(call.usage for call in within) and not (same and outer.usage and _same_size(outer, last)):
                outer.usage = outer.cost = None
            _absorb(last, outer)
        resolved[span_id] = within
    return [call for within in resolved.values() for call in within]


def _same_size(first: ModelCall, second: ModelCall) -> bool:
    return bool(first.usage and second.usage and first.usage.output == second.usage.output)


def _merge_same_response(calls: list[ModelCall]) -> list[ModelCall]:
    """Two libraries that watch one request may report it side by side. One library never does, whatever the ids."""
    kept: list[ModelCall] = []
    recent: dict[str, deque[ModelCall]] = {}
    for call in calls:
        span = next((span for span in call.spans if span.response_id), None)
        if span and span.response_id:
            earlier = recent.setdefault(span.response_id, deque(maxlen=16))
            twin = next((other for other in earlier if _is_twin(other, span)), None)
            if twin:
                _absorb(twin, call)
                continue
            earlier.append(call)
        kept.append(call)
    return kept


def _merge_same_counts(calls: list[ModelCall]) -> list[ModelCall]:
    """Where only one of two libraries sends the response's id, twins overlap in time and used the same tokens."""
    kept: list[ModelCall] = []
    single: dict[tuple[int | None, int | None, bool], ModelCall] = {}
    for call in calls:
        if usage := call.usage:
            has_id = any(span.response_id for span in call.spans)
            twin = single.pop((usage.input, usage.output, not has_id), None)
            if twin and call.spans[0].start_us < twin.spans[0].end_us:
                _absorb(twin, call)
                continue
            single[usage.input, usage.output, has_id] = call
        kept.append(call)
    return kept


def _is_twin(call: ModelCall, span: Facts) -> bool:
    overlaps = span.start_us <= call.spans[0].end_us
    return overlaps and all((other.scope, other.name) != (span.scope, span.name) for other in call.spans)


def _absorb(call: ModelCall, other: ModelCall) -> ModelCall:
    if not call.model or (other.model and _model_rank(other) > _model_rank(call)):
        call.model = other.model
    call.provider = call.provider or other.provider
    call.usage = call.usage.filled_from(other.usage) if call.usage and other.usage else call.usage or other.usage
    call.cost = call.cost or other.cost
    call.spans += other.spans[:8]
    return call


def _model_rank(call: ModelCall) -> tuple[bool, int]:
    return any(span.model_answered for span in call.spans), len(call.model or "")


def _uncovered_totals(tree: Tree, totals: list[Facts], calls: list[ModelCall]) -> list[ModelCall]:
    """Agent and step spans repeat their calls' counts. Theirs are used only where nothing below them has any."""
    covered: set[str] = set()
    loose: list[Facts] = []
    for span in reversed(tree.spans):
        if span.usage or span.id in covered:
            if parent := tree.parent.get(span.id):
                covered.add(parent.id)
            if tree.is_orphan(span):
                loose.append(span)
    first = next((call for call in calls if call.model), None)
    uncovered = []
    for span in totals:
        # Counts whose parent has not come may well belong below this span.
        if span.id in covered or any(o is not span and span.start_us <= o.start_us <= span.end_us for o in loose[:100]):
            continue
        named = span if span.model or not first else first
        uncovered.append(ModelCall([span], named.model, named.provider, span.usage, span.cost, not calls))
    return uncovered


def tool_calls(tree: Tree, calls: list[ModelCall], logs: list[Facts]) -> list[ToolCall]:
    """Tool spans, and the calls that a model asked for and no span tells of, in order of time."""
    ran = [span for span in tree.spans if span.kind == "tool" and not _repeats_parent(tree, span)]
    ran.sort(key=by_start)
    asked = _asked(calls, logs)
    if not asked:
        return [ToolCall(span.tool or "", span.call_id, span, span.error is not None) for span in ran]
    times_asked = Counter(call.id for _, call in asked)
    by_id: dict[tuple[str | None, str | None], deque[Facts]] = defaultdict(deque)
    for span in ran:
        attempts = by_id[span.call_id, span.tool]
        if span.call_id and times_asked[span.call_id] == 1:
            attempts.clear()  # A call that waited for approval has a span for each attempt.
        attempts.append(span)
    by_name: dict[str | None, deque[deque[Facts]]] = defaultdict(deque)
    for (_, name), attempts in by_id.items():
        by_name[name].append(attempts)
    timed = []
    for asked_us, call in asked:
        if spans := by_id.get((call.id, call.name)) or by_id.get((None, call.name)) or _first_left(by_name, call):
            call.span = spans.popleft()
            call.id, call.failed = call.id or call.span.call_id, call.span.error is not None
        timed.append((call.span.start_us if call.span else asked_us, call))
    timed += [
        (span.start_us, ToolCall(span.tool or "", span.call_id, span, span.error is not None))
        for spans in by_id.values()
        for span in spans
    ]
    return [call for _, call in sorted(timed, key=lambda pair: pair[0])]


def _first_left(by_name: dict[str | None, deque[deque[Facts]]], call: ToolCall) -> deque[Facts] | None:
    """For a call that was asked for without an id."""
    groups = by_name[call.name]
    while groups and not groups[0]:
        groups.popleft()
    return groups[0] if groups and call.id is None else None


def _repeats_parent(tree: Tree, span: Facts) -> bool:
    parent = tree.parent.get(span.id)
    return parent is not None and parent.kind == "tool" and parent.tool == span.tool


def _asked(calls: list[ModelCall], logs: list[Facts]) -> list[tuple[int, ToolCall]]:
    logged: dict[str | None, list[tuple[str | None, str]]] = defaultdict(list)
    for record in sorted(logs, key=by_start):
        logged[record.parent] += record.requested or ()
    asked = []
    for call in calls:
        span = teller(call, logged)
        for place, (call_id, name) in enumerate(span.requested or logged.get(span.id) or ()):
            asked.append((span.end_us, ToolCall(name, call_id, None, False, (span.id, place))))
    if asked:
        spans = [*logs, *(span for call in calls for span in call.spans)]
        failed = {call_id for span in spans for call_id in span.failed_calls or ()}
        for _, tool_call in asked:
            tool_call.failed = tool_call.id in failed
    return asked


def teller(call: ModelCall, logged: dict[str | None, list[tuple[str | None, str]]] | None = None) -> Facts:
    """The span of a call whose messages say the most."""
    if len(call.spans) == 1:
        return call.spans[0]

    def fullness(span: Facts) -> tuple[bool, bool, bool]:
        requested = span.requested or (logged or {}).get(span.id) or []
        return any(call_id for call_id, _ in requested), bool(requested), span.has_messages

    return max(call.spans, key=fullness)
