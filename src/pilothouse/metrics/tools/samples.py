"""What sums cannot say of a tool, read from a few of its newest traces."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pilothouse.metrics.tools.usage import Stretch, Usage
from pilothouse.telemetry.content import offered_definitions
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.run import read_trace
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.values import as_dict, as_list, as_name, as_text, shortened
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import Search, Summary, TraceStore

MAX_SPANS = 2000
MAX_TEXT = 1000
MAX_SCHEMA = 20_000
KEPT_SAMPLES = 500

_SERVER_KEYS = ("mcp.server", "mcp.server.name", "tool.mcp_server", "tool.server")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


@dataclass
class Seen:
    """One tool in one trace."""

    offered: bool = False
    description: str | None = None
    parameters: dict[str, Any] | None = None
    server: str | None = None
    base_name: str | None = None
    arguments: Any = None
    error: str | None = None


@dataclass
class Sample:
    tools: dict[str, Seen] = field(default_factory=dict)

    def of(self, name: str) -> Seen:
        return self.tools.get(name) or Seen()


# Only a trace that a search has just found is looked up here, so none that was deleted is ever shown.
_samples: OrderedDict[tuple[int, str, str, int, int], Sample] = OrderedDict()
_lock = threading.Lock()


class Sampler:
    """Each method makes the same few queries for any number of tools."""

    def __init__(self, store: TraceStore, tenant_id: str, stretch: Stretch) -> None:
        self._store, self._tenant_id, self._stretch = store, tenant_id, stretch

    def first_calls(self, tools: Mapping[str, Usage]) -> dict[str, Summary]:
        bounds = {name: self._stretch.from_minute(use.first_minute) for name, use in tools.items() if use.first_minute}
        return self._store.one_of_each(self._tenant_id, Search(sources=LIVE_SOURCES), "tool", bounds, oldest=True)

    def newest_calls(self, tools: Mapping[str, Usage], **equal: str) -> dict[str, Summary]:
        return self._newest("tool", {name: usage.last_minute for name, usage in tools.items()}, **equal)

    def newest_failures(self, tools: Mapping[str, Usage]) -> dict[str, Summary]:
        return self._newest("failed_tool", {name: usage.failure_minute for name, usage in tools.items()})

    def newest_of_agents(self, last_minutes: Mapping[str, int], most: int) -> list[Summary]:
        busiest = dict(islice(last_minutes.items(), most))
        found = self._newest("agent", busiest)
        return [found[agent] for agent in busiest if agent in found]

    def read(self, summaries: Iterable[Summary]) -> dict[str, Sample]:
        """By trace id."""
        samples: dict[str, Sample] = {}
        unread = {}
        with _lock:
            for summary in summaries:
                key = id(self._store), self._tenant_id, summary.trace_id, summary.start_us, summary.span_count
                samples[summary.trace_id] = _samples.get(key) or Sample()
                if key in _samples:
                    _samples.move_to_end(key)
                elif summary.span_count <= MAX_SPANS:
                    unread[summary.trace_id] = key
        for summary, spans in self._store.read_many(self._tenant_id, list(unread)) if unread else ():
            _read_tools(spans, samples[summary.trace_id].tools)
        with _lock:
            _samples.update({key: samples[trace_id] for trace_id, key in unread.items()})
            while len(_samples) > KEPT_SAMPLES:
                _samples.popitem(last=False)
        return samples

    def _newest(self, field: str, minutes: Mapping[str, int], **equal: str) -> dict[str, Summary]:
        bounds = {name: self._stretch.through_minute(minute) for name, minute in minutes.items() if minute}
        search = Search(equal=equal, sources=LIVE_SOURCES, requests_only=True)
        return self._store.one_of_each(self._tenant_id, search, field, bounds)


def _read_tools(stored: list[Span], tools: dict[str, Seen]) -> None:
    spans, exchanges, run = read_trace(stored)
    for facts in run.tree.spans:
        for definition in _definitions(spans[facts.id]) if facts.kind != "tool" else ():
            if (name := as_name(definition.get("name"))) and name not in tools:
                schema = next((definition[key] for key in _SCHEMA_KEYS if key in definition), None)
                tools[name] = Seen(True, _text(definition.get("description")), _schema(schema))
    for use in Conversation(run, exchanges).tool_uses:
        seen, own = tools.setdefault(use.name, Seen()), spans[use.span_id].attributes if use.span_id else {}
        seen.description = seen.description or _text(own.get("gen_ai.tool.description") or own.get("tool.description"))
        seen.parameters = seen.parameters or _schema(own.get("tool.parameters"))
        seen.server = next(filter(None, (as_name(own.get(key)) for key in _SERVER_KEYS)), seen.server)
        seen.base_name = as_name(own.get("tool.base_name")) or seen.base_name
        seen.arguments = use.arguments if len(as_text(use.arguments)) <= MAX_TEXT else _text(use.arguments)
        seen.error = _text(use.error) or seen.error


def _definitions(span: Span) -> list[dict[str, Any]]:
    offered = offered_definitions(span, span_meanings(span))
    tools = [tool if isinstance(tool, dict) else {"name": tool} for tool in offered]
    return [as_dict(tool.get("function")) or tool for tool in tools]


def _text(value: Any) -> str | None:
    return shortened(as_text(value), MAX_TEXT) or None


def _schema(value: Any) -> dict[str, Any] | None:
    if len(as_text(value)) > MAX_SCHEMA:
        return None
    # The native format may give only the parameters' names.
    names = [name for name in as_list(value) if isinstance(name, str)]
    return {"type": "object", "properties": {name: {} for name in names}} if names else as_dict(value) or None
