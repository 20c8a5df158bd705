"""What an agent has answered in earnest, read back from its traces. Replays and judges are left out."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from pilothouse.access.caller import Caller
from pilothouse.agents.owners import Owners
from pilothouse.agents.records import read_agent
from pilothouse.evaluations.traced import tool_calls_in, usage_in
from pilothouse.llm.prices import PriceBook
from pilothouse.scoring.results import Candidate, Replay
from pilothouse.scoring.scenarios import LARGEST_TEXT, Scenario
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.run import read_run
from pilothouse.traces.feature import Traces
from pilothouse.traces.price_list import own_prices
from pilothouse.traces.senders import LIVE_SOURCES, senders_of
from pilothouse.traces.store.interface import COUNT, Cursor, Search, Summary

MOST_RECORDED_MODELS = 100
# How far back to look for generations among traces that hold none.
_MOST_LOOKED_AT = 2000
_PAGE = 200
_BUCKET_MINUTES = 10
# Of a request's sums.
_DURATION_US = 2


class Health(NamedTuple):
    traces: int
    errors: int
    mean_ms: float | None


class Generation(NamedTuple):
    """A trace in the shapes that are scored. The scenario's key is the trace's id."""

    scenario: Scenario
    candidate: Candidate
    replay: Replay


def read_generation(
    traces: Traces, tenant_id: str, trace_id: str, prices: PriceBook | None = None
) -> Generation | None:
    """None for a run that was cancelled, and for a trace that is gone or was recorded without its messages."""
    summary, spans = traces.store.read(tenant_id, trace_id) or (None, [])
    if any(span.attributes.get("pilothouse.run.status") == "cancelled" for span in spans):
        return None
    read = [read_span(span) for span in join_logs(spans)]
    if summary is None or (run := read_run([facts for facts, _ in read])) is None:
        return None
    conversation = Conversation(run, {facts.id: exchange for facts, exchange in read})
    turns = [each for each in conversation.messages if each.content and each.role in ("user", "assistant")]
    if not turns:
        return None
    replay = Replay(
        answer=turns[-1].content if turns[-1].role == "assistant" else "",
        error=summary.error or summary.error_class,
        tool_calls=tool_calls_in(conversation),
        duration_ms=summary.duration_us / 1000,
        input_tokens=summary.usage.input,
        output_tokens=summary.usage.output,
        cost=summary.cost,
        usage=usage_in(run, prices) if prices else (),
        trace_id=summary.trace_id,
        metadata={"cost_estimated": True} if summary.cost_estimated else {},
    )
    prompt = next((each.content for each in reversed(turns) if each.role == "user"), "")
    model = summary.model or "unknown"
    candidate = Candidate(label=model, provider=summary.provider or "unknown", model=model)
    return Generation(Scenario(key=summary.trace_id, prompt=prompt[:LARGEST_TEXT]), candidate, replay)


class Traffic:
    """One agent's live traces, whether it runs in this console or elsewhere."""

    def __init__(self, traces: Traces, tenant_id: str, agent_id: str) -> None:
        self._traces, self._store, self._tenant_id = traces, traces.store, tenant_id
        with traces.platform.database.read(tenant_id) as session:
            owners, self._prices = Owners.read(session), PriceBook(own_prices(session))
        self._labels = [
            label
            for label in self._store.labels(tenant_id)
            if label.source in LIVE_SOURCES
            and (owner := owners.of(label.service, label.agent, label.action, label.agent_id))
            and owner.id == agent_id
        ]
        self._senders = senders_of(self._labels)

    def summaries(self, search: Search, page_size: int = _PAGE) -> Iterator[Summary]:
        """Newest first."""
        search = replace(search, senders=self._senders, requests_only=True)
        before: Cursor | None = None
        while self._senders:
            summaries, before = self._store.search(self._tenant_id, search, page_size, before)
            yield from summaries
            if before is None:
                return

    def newest(self, count: int, model: str | None = None) -> list[Generation]:
        summaries = islice(self.summaries(Search(equal={"model": model} if model else {})), _MOST_LOOKED_AT)
        worth_reading = (each for each in summaries if each.complete and (each.question or each.answer))
        read = (read_generation(self._traces, self._tenant_id, each.trace_id, self._prices) for each in worth_reading)
        return list(islice(filter(None, read), count))

    def health(self, hours: float) -> Health:
        """Of the traces that began in these last hours, or up to ten minutes before."""
        first, last = (int(time.time() - ago) // 60 // _BUCKET_MINUTES for ago in (hours * 3600, 0))
        measures = self._store.aggregate(self._tenant_id, _BUCKET_MINUTES, first, last)
        own = {label for label in self._labels if label.kind == "request"}
        counted = np.array([label in own for label in measures.labels], bool)[measures.label]
        failed = np.array([bool(label.name) for label in measures.labels], bool)[measures.label]
        traces, errors = (int(measures.sums[rows, COUNT].sum()) for rows in (counted, counted & failed))
        total_ms = int(measures.sums[counted, _DURATION_US].sum()) / 1000
        return Health(traces, errors, total_ms / traces if traces else None)

    def has_called(self, model: str) -> bool:
        return any(label.kind == "model" and label.name == model for label in self._labels)

    def models(self) -> list[str]:
        """The names that its calls were recorded under, the one used last first."""
        names = sorted({label.name for label in self._labels if label.kind == "model" and label.name})
        last = {name: next(self.summaries(Search(equal={"model": name}), 1), None) for name in names[:_PAGE]}
        used = {name: summary.start_us for name, summary in last.items() if summary}
        return sorted(used, key=used.__getitem__, reverse=True)[:MOST_RECORDED_MODELS]


def recorded_models(traces: Traces, caller: Caller, agent_id: str) -> list[str]:
    return Traffic(traces, caller.tenant_id, read_agent(traces.platform.database, caller, agent_id).id).models()
