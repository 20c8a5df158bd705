"""A trace or a span, whole if it fits in a reply, else the parts that explain how it went."""

from collections import defaultdict
from itertools import chain
from operator import itemgetter

from pilothouse.mcp.operations.parts import ROOM, Json, fitting, size_of
from pilothouse.traces.store.interface import UNFILTERED_KEYS

_LISTS = ("failed_spans", "messages", "tool_calls", "spans", "scores")
_SPAN_FIELDS = ("span_id", "parent_span_id", "name", "type", "start", "duration", "nested", "status", "error", "model")
_MOST_WHOLE = 100  # Items in a list.
_MOST_OUTLINED = 30


def lists_of(trace: Json) -> Json:
    """The trace with its failed spans beside the others, and each span in few words."""
    spans = [_short(span) for span in trace["spans"]]
    return trace | {"spans": spans, "failed_spans": [span for span in spans if span["status"] == "error"]}


def _short(span: Json) -> Json:
    short = {name: span[name] for name in _SPAN_FIELDS if span[name] is not None}
    return short | {"tokens": span["tokens"], "cost": span["cost"]} if span["tokens"] or span["cost"] else short


def outlined(trace: Json) -> Json:
    lists = {name: trace[name] for name in _LISTS}
    if all(len(items) <= _MOST_WHOLE for items in lists.values()) and size_of(lists) <= ROOM:
        return trace | {"outline": False}
    failures = _telling_failures(trace)[:_MOST_OUTLINED]
    calls = trace["tool_calls"]
    kept = {
        "failed_spans": _kept(trace["failed_spans"], failures, ROOM // 4),
        "messages": _kept(trace["messages"], _ends(trace["messages"], 2, 6), ROOM // 4),
        "tool_calls": _kept(calls, [call for call in calls if call["error"]][-8:] + _ends(calls, 1, 4), ROOM // 5),
        "spans": _kept(trace["spans"], _skeleton(trace["spans"], failures), ROOM // 6),
        "scores": _kept(trace["scores"], trace["scores"][:-6:-1], ROOM // 30),
    }
    groups = fitting(_groups(trace["spans"])[:_MOST_OUTLINED], ROOM // 12)
    return trace | kept | {"outline": True, "span_groups": groups, "left_out": _left_out(trace, kept)}


def outlined_span(span: Json) -> Json:
    sized = {name: span[name] for name in ("input", "output", "events", "links", "attributes", "resource_attributes")}
    if all(len(items) <= _MOST_WHOLE for items in sized.values()) and size_of(sized) <= ROOM:
        return span
    # These repeat the messages.
    attributes = (pair for pair in span["attributes"].items() if not pair[0].startswith(UNFILTERED_KEYS))
    kept = {
        "input": _kept(span["input"], _ends(span["input"], 2, 20), ROOM // 3),
        "output": _kept(span["output"], _ends(span["output"], 2, 8), ROOM // 5),
        "events": _kept(span["events"], _ends(span["events"], 2, 8), ROOM // 10),
        "links": fitting(span["links"][:10], ROOM // 30),
        "attributes": dict(fitting(attributes, ROOM // 4)),
        "resource_attributes": dict(fitting(span["resource_attributes"].items(), ROOM // 20)),
    }
    return span | kept | {"left_out": _left_out(span, kept)}


def _left_out(whole: Json, kept: Json) -> dict[str, int]:
    return {name: missing for name, items in kept.items() if (missing := len(whole[name]) - len(items))}


def _ends(items: list[Json], first: int, last: int) -> list[Json]:
    return items[-1:] + items[:first] + items[-2 : -last - 1 : -1]


def _kept(items: list[Json], by_worth: list[Json], room: int) -> list[Json]:
    """In the list's own order, each with its `index` there. One that is too large makes way for the next."""
    chosen = set()
    for item in by_worth:
        if id(item) not in chosen and (size := size_of(item) + 5) <= room:
            chosen.add(id(item))
            room -= size
    return [{"index": index} | item for index, item in enumerate(items) if id(item) in chosen]


def _telling_failures(trace: Json) -> list[Json]:
    """What ended the run, then one failure of each kind, so that a thousand retries do not hide another."""
    failed = sorted(trace["failed_spans"], key=lambda span: span["start"] + span["duration"], reverse=True)
    error = trace["error"]
    ending = [span for span in failed if error and span.get("error", "").startswith(error)][:3]
    by_name = {span["name"]: span for span in reversed(failed)}
    by_error = {(span["name"], span.get("error")): span for span in reversed(failed)}
    ordered = chain(ending, failed[:3], by_name.values(), by_error.values(), failed)
    return list({id(span): span for span in ordered}.values())


def _skeleton(spans: list[Json], failures: list[Json]) -> list[Json]:
    """The root, the way down to the first failures, the slowest spans, and the top of the tree."""
    by_id = {span["span_id"]: span for span in spans}
    way = []
    for failure in failures[:3]:
        span: Json | None = failure
        for _ in range(8):
            if span:
                way.append(span)
                span = by_id.get(span.get("parent_span_id"))
    slowest = sorted(spans, key=itemgetter("duration"), reverse=True)[:8]
    return spans[:1] + way + slowest + sorted(spans, key=itemgetter("nested"))[:_MOST_OUTLINED]


def _groups(spans: list[Json]) -> list[Json]:
    named = defaultdict(list)
    for span in spans:
        named[span["name"]].append(span)
    groups = [
        {
            "name": name,
            "count": len(same),
            "failed": sum([span["status"] == "error" for span in same]),
            "duration": round(sum([span["duration"] for span in same]), 3),
        }
        for name, same in named.items()
    ]
    return sorted(groups, key=itemgetter("failed", "duration"), reverse=True)
