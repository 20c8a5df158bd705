"""Each trace of a conversation brings its history again. It is cut off here, which is far quicker than reading it."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from pilothouse.telemetry.content import FLAT_INPUT_PREFIXES
from pilothouse.telemetry.spans import Attributes, Span
from pilothouse.telemetry.vocabulary import KEYS
from pilothouse.traces.store.interface import Summary

_HISTORY_KEYS = [key for key, (_, _, meaning, _) in KEYS.items() if meaning in ("messages_in", "transcript")]

Trace = tuple[Summary, list[Span]]


def without_repeats(traces: Iterable[Trace]) -> Iterator[Trace]:
    """A history loses its beginning where that is all that the trace before was first given. Any other stays whole."""
    before: Attributes = {}
    for summary, spans in traces:
        histories = (_history(span.attributes) for span in sorted(spans, key=lambda span: span.start_ns))
        first = next(filter(None, histories), {})
        yield summary, [replace(span, attributes=_after(before, span.attributes)) for span in spans]
        before = first


def _history(attributes: Attributes) -> Attributes:
    whole = {key: attributes[key] for key in _HISTORY_KEYS if key in attributes}
    return whole or {key: value for key, value in attributes.items() if key.startswith(FLAT_INPUT_PREFIXES)}


def _after(before: Attributes, attributes: Attributes) -> Attributes:
    if whole := [key for key in _HISTORY_KEYS if key in before and key in attributes]:
        return attributes | {key: _rest(before[key], attributes[key]) for key in whole}
    if before and before.items() <= attributes.items():
        rest = {key: value for key, value in attributes.items() if key not in before}
        return rest if _history(rest) else attributes
    return attributes


def _rest(before: Any, history: Any) -> Any:
    if isinstance(before, str) and isinstance(history, str) and before.startswith("[") and before.endswith("]"):
        return "[" + history[len(before) :] if history.startswith(before[:-1] + ",") else history
    if isinstance(before, list) and isinstance(history, list) and history[: len(before)] == before:
        return history[len(before) :] or history
    return history
