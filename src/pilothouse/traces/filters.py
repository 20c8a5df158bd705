"""Turns a request's filters into the store's terms."""

import math
import time

from pilothouse.core.errors import Invalid
from pilothouse.telemetry.values import printable
from pilothouse.traces.schemas import TraceFilter
from pilothouse.traces.store.interface import MAX_ATTRIBUTE_LENGTH, UNFILTERED_KEYS, Cursor, Search, micros

_EQUAL = (
    "agent",
    "action",
    "error_class",
    "model",
    "tool",
    "failed_tool",
    "service",
    "environment",
    "release",
    "user",
    "conversation",
)
_MAX_NAMED_FILTERS = 50
_NO_WORDS = '*" \t\r\n'


def search_for(wanted: TraceFilter) -> Search:
    earliest = [micros(wanted.since)] if wanted.since else []
    if wanted.minutes:
        earliest.append(time.time_ns() // 1000 - wanted.minutes * 60_000_000)
    search = Search(
        text=wanted.q if wanted.q and wanted.q.strip(_NO_WORDS) else "",
        trace_ids=wanted.trace_id,
        equal={field: value for field in _EQUAL if (value := getattr(wanted, field))},
        noted=wanted.noted,
        sources=[] if wanted.source in (None, "", "all") else str(wanted.source).replace(" ", "").split(","),
        failed=True if wanted.error_class and not wanted.status else wanted.status and wanted.status == "error",
        with_tools=wanted.with_tools,
        requests_only=wanted.runs_only,
        start_us=(max(earliest, default=None), micros(wanted.until) - 1 if wanted.until else None),
        duration_us=(_micros(wanted.min_duration_ms), _micros(wanted.max_duration_ms)),
        tokens=(wanted.min_tokens, wanted.max_tokens),
    )
    if wanted.feedback is not None:
        search.scores.append(("feedback", wanted.feedback))
    for name, values in (wanted.model_extra or {}).items():
        for value in values if isinstance(values, list) else [values]:
            _add_named(search, printable(name), printable(str(value)))
    return search


def _add_named(search: Search, name: str, value: str) -> None:
    kind, _, key = name.partition(".")
    if kind == "attr" and key:
        if len(value) > MAX_ATTRIBUTE_LENGTH or key.startswith(UNFILTERED_KEYS):
            raise Invalid(f"{name}: messages and values over {MAX_ATTRIBUTE_LENGTH} characters are found with q.")
        search.attributes.append((key, value))
    elif kind == "score" and key:
        try:
            search.scores.append((key, number := float(value)))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise Invalid(f"{name} must be a number.")
    if len(search.attributes) + len(search.scores) > _MAX_NAMED_FILTERS:
        raise Invalid(f"Give at most {_MAX_NAMED_FILTERS} attribute and score filters.")


def exact_search_for(wanted: TraceFilter) -> Search:
    """For deleting and exporting, where a filter that is passed over would take in traces that nobody meant."""
    for name in wanted.model_extra or ():
        if not name.startswith(("attr.", "score.")) or name in ("attr.", "score."):
            raise Invalid(f"There is no filter called {name[:100]!r}.")
    for name in wanted.model_fields_set & TraceFilter.model_fields.keys():
        if isinstance(value := getattr(wanted, name), str) and not value.strip(_NO_WORDS):
            raise Invalid(f"The filter {name} is empty. Give it a value, or leave it out.")
    return search_for(wanted)


def _micros(milliseconds: float | None) -> int | None:
    return None if milliseconds is None else round(milliseconds * 1000)


def write_cursor(cursor: Cursor | None) -> str | None:
    return cursor and f"{cursor.start_us:x}-{cursor.key:x}"


def read_cursor(text: str | None) -> Cursor | None:
    if not text:
        return None
    try:
        start_us, key = (int(part, 16) for part in text.split("-"))
        if start_us < 2**62 and key < 2**63:
            return Cursor(start_us, key)
    except ValueError:
        pass
    raise Invalid("before must be the next_before of an earlier page. To bound the time, use until.")
