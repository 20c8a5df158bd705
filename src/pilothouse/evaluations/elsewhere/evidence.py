"""Completes a replay's trace with its root span, and reads from the whole what the target did."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import select

from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.configuration import without_repeats
from pilothouse.agents.models import Agent
from pilothouse.agents.observed import Sighting, learn_release
from pilothouse.agents.records import locked_agents
from pilothouse.core.version import __version__
from pilothouse.evaluations.elsewhere.targets import Target
from pilothouse.evaluations.traced import tool_calls_in, usage_in
from pilothouse.runs.own_spans import given, own_span, said
from pilothouse.scoring.results import Replay
from pilothouse.scoring.scenarios import Scenario
from pilothouse.telemetry.conversation import read_conversation
from pilothouse.telemetry.spans import Origin, Span
from pilothouse.traces.ingest import store_spans
from pilothouse.traces.price_list import price_book
from pilothouse.traces.sightings import read_closely
from pilothouse.traces.store.interface import Summary, moment_at

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations


@dataclass(frozen=True)
class Call:
    trace_id: str
    span_id: str
    times_ns: tuple[int, int]
    scenario: Scenario
    attributes: dict[str, str]


def gather(evaluations: Evaluations, tenant_id: str, target: Target, call: Call, replay: Replay) -> Replay:
    """What the spans say goes before what the reply said. It blocks."""
    traces, platform = evaluations.traces, evaluations.platform
    replay = Replay.model_validate(scrubbed(replay.model_dump(), platform.vault.scrubber(tenant_id)))
    replay.trace_id = call.trace_id
    store_spans(traces, tenant_id, [_root(target, call, replay)])
    summary, spans = traces.store.read(tenant_id, call.trace_id) or (None, [])
    if summary is None:
        return replay
    # Its model is the one that the run chose, and so says nothing of the release.
    sighting = Sighting(
        None, None, None, target.agent_id, None, None, None, None, summary.tools, moment_at(summary.start_us)
    )
    conversation = read_conversation(spans)
    read_closely(sighting, summary, spans)
    if any(span.kind != "step" and span.id != call.span_id for span in conversation.run.tree.spans):
        _take_figures(replay, summary)
        replay.usage = usage_in(conversation.run, price_book(platform.database, tenant_id))
        replay.tools_available = replay.tools_available or without_repeats(sighting.tools + target.known_tools) or None
        replay.tool_calls = tool_calls_in(conversation) or replay.tool_calls
    else:
        replay.metadata["untraced"] = True
    if summary.release:
        sighting.release = summary.release
        if number := _version_of(evaluations, tenant_id, sighting):
            replay.metadata["agent_version"] = number
    return replay


def _take_figures(replay: Replay, summary: Summary) -> None:
    if summary.llm_calls and summary.usage.input is not None:
        replay.input_tokens, replay.output_tokens = summary.usage.input, summary.usage.output
    if summary.cost is not None and (replay.cost is None or not summary.cost_estimated):
        replay.cost, replay.metadata["cost_estimated"] = summary.cost, summary.cost_estimated
    if summary.model:
        replay.metadata["answered_by"] = summary.model


def _version_of(evaluations: Evaluations, tenant_id: str, sighting: Sighting) -> int | None:
    platform = evaluations.platform
    with locked_agents(platform.database, tenant_id) as session:
        if (agent := session.scalar(select(Agent).filter_by(id=sighting.agent_id))) is None:
            return None
        version = learn_release(platform.events, session, agent, sighting)
        return version.number if version else None


def _root(target: Target, call: Call, replay: Replay) -> Span:
    names = dict(target.names)
    origin = Origin({"service.name": names.pop("service.name") or "pilothouse"}, "pilothouse", __version__)
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        **names,
        **given("", [{"role": "user", "parts": [{"type": "text", "content": call.scenario.prompt}]}]),
        **said([{"type": "text", "content": replay.answer}] if replay.answer else []),
        "platform.agent_id": target.agent_id,
        "pilothouse.source": "evaluation",
        "pilothouse.target": target.description,
        **call.attributes,
    }
    name = f"replay {call.scenario.key}"
    return own_span(origin, (call.trace_id, call.span_id, None), name, call.times_ns, attributes, replay.error)
