"""A trace or a span, whole if it fits in a reply, else the parts that explain how it went."""

from collections import defaultdict
from collections.abc import Sized
from itertools import chain
from operator import itemgetter
from typing import Any

from pilothouse.mcp.operations.bounding import MOST_ITEMS, cut_down
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.parts import ROOM, Json, fitting, size_of
from pilothouse.traces.store.interface import UNFILTERED_KEYS

_LISTS = ("failed_spans", "messages", "tool_calls", "spans", "scores")
_SPAN_FIELDS = ("span_id", "parent_span_id", "name", "type", "start", "duration", "nested", "status", "error", "model")
_NOT_SHOWN = ("resource_attributes", "sdk_info", "unpriced_models", "note")
_SPAN_LISTS = ("input", "output", "events", "links", "attributes", "resource_attributes")
_LEAST_ITEM, _INDEX = 20, 8  # Tokens.
_MOST_OUTLINED = 30


def lists_of(trace: Json) -> Json:
    """The trace with its failed spans beside the others, and each span in few words."""
    spans = [_short(span) for span in trace["spans"]]
    return trace | {"spans": spans, "failed_spans": [span for span in spans if span["status"] == "error"]}


def _short(span: Json) -> Json:
    short = {name: span[name] for name in _SPAN_FIELDS if span[name] is not None}
    return short | {"tokens": span["tokens"], "cost": span["cost"]} if span["tokens"] or span["cost"] else short


def outlined(call: Call, trace: Json) -> Json:
    room = ROOM - size_of({name: value for name, value in trace.items() if name not in _LISTS + _NOT_SHOWN})
    if _all_fit([trace[name] for name in _LISTS], room):
        return trace | {"outline": False}
    failures, calls = _telling_failures(trace)[:_MOST_OUTLINED], trace["tool_calls"]
    wanted = {
        "failed_spans": (failures, 0.25),
        "messages": (_ends(trace["messages"], 2, 6), 0.25),
        "tool_calls": ([each for each in calls if each["error"]][:-6:-1] + _ends(calls, 1, 4), 0.17),
        "spans": (_skeleton(trace["spans"], failures), 0.2),
        "scores": (trace["scores"][:-6:-1], 0.03),
    }
    kept = _chosen(call, trace, wanted, room)
    groups = fitting(_groups(trace["spans"])[:_MOST_OUTLINED], room // 10)
    return trace | kept | {"outline": True, "span_groups": groups, "left_out": _left_out(trace, kept)}


def outlined_span(call: Call, span: Json) -> Json:
    room = ROOM - size_of({name: value for name, value in span.items() if name not in _SPAN_LISTS})
    if _all_fit([span[name] for name in _SPAN_LISTS], room):
        return span
    wanted = {
        "input": (_ends(span["input"], 2, 20), 0.35),
        "output": (_ends(span["output"], 2, 8), 0.2),
        "events": (_ends(span["events"], 2, 8), 0.1),
        "links": (span["links"][:10], 0.03),
    }
    kept: Json = _chosen(call, span, wanted, room)
    for name, share in (("attributes", 0.27), ("resource_attributes", 0.05)):
        # Those that are passed over repeat the messages.
        pairs = [[key, value] for key, value in span[name].items() if not key.startswith(UNFILTERED_KEYS)]
        kept[name] = dict(_within(call, pairs[:MOST_ITEMS], room * share).values())
    return span | kept | {"left_out": _left_out(span, kept)}


def _all_fit(lists: list[Sized], room: int) -> bool:
    return all(len(items) <= MOST_ITEMS for items in lists) and sum(map(size_of, lists)) <= room


def _left_out(whole: Json, kept: Json) -> dict[str, int]:
    return {name: missing for name, items in kept.items() if (missing := len(whole[name]) - len(items))}


def _ends(items: list[Json], first: int, last: int) -> list[Json]:
    return items[-1:] + items[:first] + items[-2 : -last - 1 : -1]


def _chosen(call: Call, whole: Json, wanted: dict[str, tuple[list[Json], float]], room: int) -> Json:
    """`wanted` has each list's items by their worth, and its share of the room. They keep their order and index."""
    kept = {}
    for name, (by_worth, share) in wanted.items():
        shown = _within(call, by_worth, room * share)
        kept[name] = [{"index": at} | shown[id(item)] for at, item in enumerate(whole[name]) if id(item) in shown]
    return kept


def _within(call: Call, by_worth: list[Any], room: float) -> dict[int, Any]:
    """By their identity. An item that would crowd the others out is cut shorter than usual."""
    shown, fair = {}, room / 3
    for item in by_worth:
        if id(item) in shown or room < _LEAST_ITEM:
            continue
        short, size = item, size_of(item)
        if size > min(fair, room):
            size = size_of(short := cut_down(masked(call, item), text=200, items=5))
        if size + _INDEX <= room:
            shown[id(item)], room = short, room - size - _INDEX
    return shown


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
