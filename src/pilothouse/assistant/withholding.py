"""Takes recorded exceptions out of what the model reads. They may hold credentials that no scrubber knows."""

import json
from itertools import takewhile
from operator import eq
from typing import Any

from pilothouse.scoring.run_errors import advice_for

Json = dict[str, Any]

WITHHELD = "[withheld]"
_EXCEPTIONS = frozenset(["error", "error_message", "problem", "exception", "stacktrace", "traceback"])
_RAISED = ("run_error", "tool_error")
# Of a span or a run. They hold whatever was put there, in any encoding.
_RAW: Json = {"attributes": {}, "resource_attributes": {}, "events": [], "links": [], "logs": []}
_LABELS = frozenset(["error_class", "fault", "status", "name", "agent", "scenario_key", "id", "trace_id", "span_id"])
# A quotation is known by its first characters, as a preview may have lost its end.
_SHORTEST_QUOTE, _HEAD = 12, 24


class Withholder:
    """It remembers each exception, so as to know it where other text quotes it."""

    def __init__(self) -> None:
        self.has_withheld = False
        self._quotes: dict[str, set[str]] = {}

    def __call__(self, value: Json) -> Json:
        cleaned: Json = self._unquoted(self._without_exceptions(value))
        return cleaned

    def learn(self, value: Json) -> None:
        self._without_exceptions(value)

    def _without_exceptions(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._without_exceptions(item) for item in value]
        if not isinstance(value, dict):
            return value
        hidden = {name: self._withhold(value[name]) for name in _telling_fields(value) if value.get(name)}
        if "span_id" in value or "trace_id" in value:
            hidden |= {name: _RAW[name] for name in value.keys() & _RAW}
        if value.get("tool_errors"):  # Its answer may quote an exception that a list of traces does not give.
            hidden["output_preview"] = WITHHELD
        if value.get("fault") in _RAISED:
            hidden |= _restated(value)
        return {name: hidden[name] if name in hidden else self._without_exceptions(it) for name, it in value.items()}

    def _withhold(self, value: Any) -> Any:
        if isinstance(value, int | float):
            return value
        self.has_withheld = True
        if isinstance(value, str) and (text := value.strip()):
            last_line = text.splitlines()[-1]
            for quote in (text, last_line, last_line.partition(": ")[2]):
                for form in {quote, json.dumps(quote)[1:-1]} if len(quote) >= _SHORTEST_QUOTE else ():
                    self._quotes.setdefault(form[:_HEAD], set()).add(form)
        return WITHHELD

    def _unquoted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: inner if name in _LABELS else self._unquoted(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._unquoted(item) for item in value]
        if isinstance(value, str) and len(value) >= _SHORTEST_QUOTE:
            for head, quotes in self._quotes.items():
                if head in value:
                    value = _without(value, head, quotes)
        return value


def _telling_fields(record: Json) -> list[str]:
    names = [*_EXCEPTIONS.intersection(record)]
    if record.get("error"):  # Of a failed call or span.
        names += ["detail", "result"]
    parts = record.get("parts")
    if isinstance(parts, list) and any(isinstance(part, dict) and part.get("error") for part in parts):
        names.append("content")
    return names


def _restated(record: Json) -> Json:
    """A diagnosis and a fix item quote the exception in part, and a judge or a published report may reword it."""
    error, tools = record.get("error"), record.get("tools")
    advice = advice_for(error) if isinstance(error, str) else None
    if record["fault"] == "tool_error":
        advice = "Fix the tool that failed. If its arguments were at fault, describe its parameters better."
    restated: Json = {"diagnosis": None, "recommendation": advice, "grades": {}}
    if isinstance(tools, list):
        restated["tools"] = [tool | {"note": None} if isinstance(tool, dict) else tool for tool in tools]
    return restated


def _without(text: str, head: str, quotes: set[str]) -> str:
    pieces, end = [], 0
    while (start := text.find(head, end)) >= 0:
        pieces += [text[end:start], WITHHELD]
        alike = (takewhile(bool, map(eq, quote, text[start : start + len(quote)])) for quote in quotes)
        end = start + max(map(sum, alike))
    return "".join([*pieces, text[end:]])
