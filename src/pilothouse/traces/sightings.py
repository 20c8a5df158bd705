"""What new traces say about the agents that made them."""

import time
from collections import defaultdict

from pilothouse.agents.observed import MOST_OBSERVED_AGENTS, Sighting
from pilothouse.telemetry.content import offered_tools
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.replay_ids import is_replay_id
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.values import as_name
from pilothouse.traces.store.interface import Summary, TraceStore, moment_at

_LOOK_AGAIN_SECONDS = 60
# An agent's service, name, action and id; and its release.
_Identity = tuple[tuple[str | None, str | None, str | None, str | None], str | None]


class Sightings:
    def __init__(self, store: TraceStore) -> None:
        self._store = store
        # When each agent's spans were last read for its instructions and tools.
        self._looked: dict[tuple[str, _Identity], float] = {}

    def among(self, tenant_id: str, summaries: list[Summary]) -> list[Sighting]:
        runs: dict[_Identity, list[Summary]] = defaultdict(list)
        for summary in summaries:
            # The console's own runs belong to an agent that has a record, or had one.
            if (summary.agent_id and summary.source != "app") or is_replay_id(summary.trace_id):
                continue
            if summary.source == "sandbox":  # A branch that is being tried is no agent's release.
                continue
            # A nameless run may yet turn out to have a name, until its root has come.
            if summary.is_request and (summary.agent or summary.complete):
                action = summary.action if summary.declared_action else None
                runs[(summary.service, summary.agent, action, summary.agent_id), summary.release].append(summary)
        sightings = []
        # Oldest first, so that releases which arrive together are numbered as they came out.
        ordered = sorted(runs.items(), key=lambda item: min(run.start_us for run in item[1]))
        for identity, seen in ordered[: 4 * MOST_OBSERVED_AGENTS]:
            who, release = identity
            first, last = min(seen, key=lambda run: run.start_us), max(seen, key=lambda run: run.start_us)
            sample = next((run for run in seen if run.model), first)
            tools = list(dict.fromkeys(tool for run in seen for tool in run.tools))
            for run in (first, last):
                at = moment_at(run.start_us)
                sightings.append(Sighting(*who, None, sample.provider, sample.model, None, tools, at, release=release))
            self._look_closer(tenant_id, identity, sample, sightings[-1])
        return sightings

    def _look_closer(self, tenant_id: str, identity: _Identity, sample: Summary, sighting: Sighting) -> None:
        key, moment = (tenant_id, identity), time.monotonic()
        if key in self._looked and moment - self._looked[key] < _LOOK_AGAIN_SECONDS:
            return
        if len(self._looked) > 10_000:
            self._looked.clear()
        _, spans = self._store.read(tenant_id, sample.trace_id) or (None, [])
        read_closely(sighting, sample, spans)
        if sample.complete or sample.may_lag or sighting.instructions:
            self._looked[key] = moment


def read_closely(sighting: Sighting, summary: Summary, spans: list[Span]) -> None:
    """Adds what only the spans say: the SDK, the instructions and the tools on offer."""
    sighting.trace_id = summary.trace_id
    for span in sorted(join_logs(spans), key=lambda span: span.start_ns)[:50]:
        facts, exchange = read_span(span)
        if facts.agent not in (None, summary.agent):
            continue
        sighting.source = sighting.source or as_name(span.origin.resource.get("telemetry.sdk.name"))
        system = next((message.content for message in exchange.input if message.role == "system"), None)
        sighting.instructions = sighting.instructions or system
        sighting.tools = list(dict.fromkeys(offered_tools(span, span_meanings(span)) + sighting.tools))
