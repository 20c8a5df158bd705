"""What sums cannot say of a tool, read from a few of its newest traces."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from pilothouse.metrics.tools.usage import Stretch, Usage
from pilothouse.telemetry.content import offered_definitions
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.run import read_run
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.values import as_dict, as_name, as_text, shortened
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import Search, Summary, TraceStore, moment_at

MAX_SPANS = 2000
MAX_TEXT = 1000
MAX_SCHEMA = 20_000
KEPT_SAMPLES = 500
FIRST_CANDIDATES = 20

_SERVER_KEYS = ("mcp.server", "mcp.server.name", "tool.mcp_server")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


@dataclass
class Seen:
    """One tool in one trace."""

    offered: bool = False
    description: str | None = None
    parameters: dict[str, Any] | None = None
    server: str | None = None
    arguments: Any = None
    error: str | None = None


@dataclass
class Sample:
    trace_id: str
    agent: str
    tools: dict[str, Seen] = field(default_factory=dict)

    def of(self, name: str) -> Seen:
        return self.tools.get(name) or Seen()


class Failure(NamedTuple):
    error: str
    trace_id: str


# Only a trace that a search has just found is looked up here, so none that was deleted is ever shown.
_samples: OrderedDict[tuple[int, str, str, int, int], Sample] = OrderedDict()
_lock = threading.Lock()


class Sampler:
    def __init__(self, store: TraceStore, tenant_id: str, stretch: Stretch) -> None:
        self._store, self._tenant_id, self._stretch = store, tenant_id, stretch

    def newest_call(self, name: str, usage: Usage, **equal: str) -> Summary | None:
        found = self._find(usage.last_bucket, 1, tool=name, **equal) if usage.last_bucket else []
        return found[0] if found else None

    def first_seen(self, name: str, usage: Usage) -> datetime | None:
        """For a busy tool, the start of the bucket in which it was first called."""
        if not usage.first_bucket:
            return usage.first_result_at
        found = self._find(usage.first_bucket, FIRST_CANDIDATES, tool=name)
        exact = 0 < len(found) < FIRST_CANDIDATES
        return moment_at(found[-1].start_us if exact else self._stretch.bounds_us(usage.first_bucket)[0])

    def last_failure(self, name: str, usage: Usage) -> Failure | None:
        if not usage.last_failure_bucket:
            return None
        for summary in self._find(usage.last_failure_bucket, 1, failed_tool=name):
            if error := self.read(summary).of(name).error:
                return Failure(error, summary.trace_id)
        return None

    def newest_of_agent(self, agent: str) -> Sample | None:
        window = self._stretch.window
        bounds = self._stretch.bounds_us(window.first, window.last)
        search = Search(equal={"agent": agent}, sources=LIVE_SOURCES, requests_only=True, start_us=bounds)
        return next(map(self.read, self._store.search(self._tenant_id, search, 1).summaries), None)

    def read(self, summary: Summary) -> Sample:
        key = id(self._store), self._tenant_id, summary.trace_id, summary.start_us, summary.span_count
        with _lock:
            if sample := _samples.get(key):
                _samples.move_to_end(key)
                return sample
        sample = Sample(summary.trace_id, summary.agent_name)
        if summary.span_count <= MAX_SPANS and (found := self._store.read(self._tenant_id, summary.trace_id)):
            _read_tools(join_logs(found[1]), sample.tools)
        with _lock:
            _samples[key] = sample
            while len(_samples) > KEPT_SAMPLES:
                _samples.popitem(last=False)
        return sample

    def _find(self, bucket: int, limit: int, **equal: str) -> list[Summary]:
        search = Search(equal=equal, sources=LIVE_SOURCES, start_us=self._stretch.bounds_us(bucket))
        return self._store.search(self._tenant_id, search, limit).summaries


def _read_tools(spans: list[Span], tools: dict[str, Seen]) -> None:
    read = [read_span(span) for span in spans]
    if (run := read_run([facts for facts, _ in read])) is None:
        return
    attributes = {span.span_id: span.all_attributes() for span in spans}
    for span, (facts, _) in zip(spans, read, strict=True):
        for definition in _definitions(span) if facts.kind != "tool" else ():
            if (name := as_name(definition.get("name"))) and name not in tools:
                schema = next((definition[key] for key in _SCHEMA_KEYS if key in definition), None)
                tools[name] = Seen(True, _text(definition.get("description")), _schema(schema))
    for use in Conversation(run, {facts.id: exchange for facts, exchange in read}).tool_uses:
        seen, own = tools.setdefault(use.name, Seen()), attributes.get(use.span_id or "", {})
        seen.description = seen.description or _text(own.get("gen_ai.tool.description") or own.get("tool.description"))
        seen.parameters = seen.parameters or _schema(own.get("tool.parameters"))
        seen.server = next(filter(None, (as_name(own.get(key)) for key in _SERVER_KEYS)), seen.server)
        seen.arguments = use.arguments if len(as_text(use.arguments)) <= MAX_TEXT else _text(use.arguments)
        seen.error = _text(use.error) or seen.error


def _definitions(span: Span) -> list[dict[str, Any]]:
    offered = offered_definitions(span, span_meanings(span))
    tools = [tool if isinstance(tool, dict) else {"name": tool} for tool in offered]
    return [as_dict(tool.get("function")) or tool for tool in tools]


def _text(value: Any) -> str | None:
    return shortened(as_text(value), MAX_TEXT) or None


def _schema(value: Any) -> dict[str, Any] | None:
    return as_dict(value) or None if len(as_text(value)) <= MAX_SCHEMA else None
