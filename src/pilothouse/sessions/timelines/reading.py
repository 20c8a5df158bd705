"""Finds what a session is made of. It follows only ids that the server set, and only within the caller's tenant."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session, defer

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.evaluations.results import overruled
from pilothouse.evaluations.run_schemas import ResultRow
from pilothouse.recordings.models import Recording
from pilothouse.recordings.reading import find_recording, recording_row
from pilothouse.runs.conversations.reading import conversation_behind, find_reported
from pilothouse.runs.conversations.stored import find_conversation, name_of
from pilothouse.runs.conversations.threads import ID_PREFIX, thread_rows
from pilothouse.runs.ending import find_run
from pilothouse.runs.models import UNFINISHED, Conversation, Message, Run
from pilothouse.runs.schemas import AgentName
from pilothouse.sessions.schemas import SessionKind
from pilothouse.sessions.timeline_schemas import Lanes, ScenarioOfSession, Timeline, TimelineSession
from pilothouse.sessions.timelines.browser_lane import add_recordings, page_activity
from pilothouse.sessions.timelines.entries import ENOUGH, LANE_LENGTH, cut_to_length, no_lanes
from pilothouse.sessions.timelines.result_lanes import add_result
from pilothouse.sessions.timelines.run_lanes import Messages, add_runs, read_messages
from pilothouse.sessions.timelines.trace_lanes import add_inner_calls, add_traces
from pilothouse.telemetry.values import as_list, shortened
from pilothouse.traces.feature import Traces
from pilothouse.traces.price_list import price_book
from pilothouse.traces.store.interface import Search, as_hex

_TITLE_LENGTH = 100


@dataclass
class _Parts:
    agent: AgentName | None = None
    context_ids: list[str] = field(default_factory=list)
    runs: Sequence[Run] = ()
    messages: Messages = field(default_factory=lambda: Messages((), {}, {}))
    # Those that are no run's.
    trace_ids: list[str] = field(default_factory=list)
    recordings: Sequence[Recording] = ()
    # With the time at which it ended.
    result: tuple[ResultRow, datetime] | None = None


def conversation_timeline(traces: Traces, caller: Caller, interaction_id: str) -> Timeline:
    """By the id that Interactions has for it, so a reported one too."""
    caller.require_scope("runs:read")
    database, tenant_id = traces.platform.database, caller.tenant_id
    with database.read(tenant_id) as session:
        conversation_id = conversation_behind(session, interaction_id)
        parts = None if conversation_id is None else _of_conversation(session, conversation_id)
    if parts is None:
        caller.require_scope("traces:read")
        member = find_reported(traces, tenant_id, interaction_id)
        thread = [member]
        if member.conversation:
            thread = traces.store.earliest_of_thread(tenant_id, member.conversation, ENOUGH) or thread
        with database.read(tenant_id) as session:
            (row,) = thread_rows(session, [thread[-1:]])
        trace_ids = [each.trace_id for each in thread]
        parts = _Parts(agent=row.agent, context_ids=[ID_PREFIX + trace_ids[0]], trace_ids=trace_ids)
    return _timeline(traces, caller, "context", conversation_id or interaction_id, parts)


def run_timeline(traces: Traces, caller: Caller, run_id: str) -> Timeline:
    caller.require_scope("runs:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        parts = _of_runs(session, [find_run(session, run_id)])
    return _timeline(traces, caller, "run", run_id, parts)


def result_timeline(traces: Traces, caller: Caller, result_id: str) -> Timeline:
    caller.require_scope("runs:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        stored = session.get(StoredResult, storable(result_id))
        run = stored and session.get(EvaluationRun, stored.run_id)
        evaluation = run and session.get(Evaluation, run.evaluation_id)
        if not (stored and run and evaluation):
            raise NotFound("There is no such scenario result.")
        result = ResultRow.model_validate(stored.outline | stored.body | {"id": stored.id})
        named = [storable(each) for each in as_list(result.metadata.get("run_ids")) if isinstance(each, str)]
        # A target or a publisher may write any metadata, so only this evaluation run's own replays count.
        replays = select(Conversation.id).where(
            Conversation.id == Run.conversation_id, Conversation.replay_of == run.id
        )
        parts = _of_runs(session, _earliest_runs(session, Run.id.in_(named[:ENOUGH]) & replays.exists()))
        parts.agent = _agent_name(session, evaluation.agent_id)
    if result.trace_id and not (parts.runs or run.published_id) and caller.has_scope("traces:read"):
        parts.trace_ids = [as_hex(result.trace_id)]
    parts.result = result, (parts.runs[-1].completed_at if parts.runs else None) or stored.created_at
    timeline = _timeline(traces, caller, "scenario_result", stored.id, parts)
    verdict = overruled(result, stored.overruling)
    timeline.session.scenario = ScenarioOfSession(
        evaluation_id=evaluation.id,
        run_id=run.id,
        scenario_key=stored.scenario_key,
        label=stored.label,
        status=verdict.status,
        fault=verdict.fault,
    )
    return timeline


def recording_timeline(traces: Traces, caller: Caller, recording_id: str) -> Timeline:
    caller.require_scope("runs:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        recording = find_recording(session, recording_id)
        if recording.run_id:
            parts = _of_runs(session, _earliest_runs(session, Run.id == recording.run_id))
        elif recording.conversation_id:
            parts = _of_conversation(session, recording.conversation_id)
        else:
            parts = _Parts(agent=_agent_name(session, recording.agent_id))
    parts.recordings = [recording]
    timeline = _timeline(traces, caller, "recording", recording.id, parts)
    timeline.session.is_under_way |= recording.status == "recording"
    return timeline


def _of_conversation(session: Session, conversation_id: str) -> _Parts:
    conversation = find_conversation(session, conversation_id)
    own = Run.conversation_id == conversation.id
    linked = or_(Recording.conversation_id == conversation.id, Recording.run_id.in_(select(Run.id).where(own)))
    return _Parts(
        agent=_agent_name(session, conversation.agent_id),
        context_ids=[conversation.id],
        runs=_earliest_runs(session, own),
        messages=read_messages(session, Message.conversation_id == conversation.id),
        recordings=_earliest_recordings(session, linked),
    )


def _of_runs(session: Session, runs: Sequence[Run]) -> _Parts:
    if not runs:
        return _Parts()
    ids = [run.id for run in runs]
    return _Parts(
        agent=_agent_name(session, runs[0].agent_id),
        context_ids=list(dict.fromkeys(run.conversation_id for run in runs)),
        runs=runs,
        messages=read_messages(session, Message.run_id.in_(ids)),
        recordings=_earliest_recordings(session, Recording.run_id.in_(ids)),
    )


def _earliest_runs(session: Session, wanted: ColumnElement[bool]) -> Sequence[Run]:
    unread = map(defer, (Run.instructions, Run.input_prompt, Run.input_params, Run.output, Run.draft))
    return session.scalars(select(Run).options(*unread).where(wanted).order_by(Run.created_at).limit(ENOUGH)).all()


def _earliest_recordings(session: Session, wanted: ColumnElement[bool]) -> Sequence[Recording]:
    return session.scalars(select(Recording).where(wanted).order_by(Recording.created_at).limit(ENOUGH)).all()


def _agent_name(session: Session, agent_id: str | None) -> AgentName | None:
    agent = session.get(Agent, agent_id) if agent_id else None
    return name_of(agent) if agent else None


def _lanes(traces: Traces, caller: Caller, parts: _Parts) -> Lanes:
    lanes, store, tenant_id = no_lanes(), traces.store, caller.tenant_id
    prices = price_book(traces.platform.database, tenant_id)
    add_runs(lanes, parts.runs, parts.messages, prices)
    if parts.runs:
        # A run writes its spans when it pauses or ends, and retention may have taken them since.
        settled = [run.trace_id for run in parts.runs if run.status not in ("pending", "running")]
        stored = store.search(tenant_id, Search(trace_ids=settled), len(settled)).summaries if settled else []
        has_spans = {summary.trace_id for summary in stored}
        for entry in (*lanes.message, *lanes.llm, *lanes.tool):
            entry.span_id = entry.span_id if entry.trace_id in has_spans else None
        logged = Counter(entry.trace_id for entry in (*lanes.llm, *lanes.tool) if entry.span_id)
        fuller = [each.trace_id for each in stored if each.span_count > logged[each.trace_id] + each.complete]
        if fuller and caller.has_scope("traces:read"):
            add_inner_calls(lanes, store, tenant_id, fuller, prices)
    if parts.trace_ids:
        add_traces(lanes, store, tenant_id, parts.trace_ids, prices)
    if parts.result:
        add_result(lanes, *parts.result)
    add_recordings(lanes, traces.platform, tenant_id, parts.recordings, {run.id: run.trace_id for run in parts.runs})
    return lanes


def _timeline(traces: Traces, caller: Caller, kind: SessionKind, id: str, parts: _Parts) -> Timeline:
    lanes = _lanes(traces, caller, parts)
    truncated = cut_to_length(lanes) or max(map(len, (parts.runs, parts.trace_ids, parts.recordings))) > LANE_LENGTH
    question = next((entry.content for entry in lanes.message if entry.role == "user" and entry.content.strip()), None)
    untitled = "Browser recording" if kind == "recording" else parts.agent.name if parts.agent else "Session"
    session = TimelineSession(
        kind=kind,
        id=id,
        title=shortened(" ".join(question.split()), _TITLE_LENGTH) if question else untitled,
        agent=parts.agent,
        run_ids=[run.id for run in parts.runs],
        context_ids=parts.context_ids,
        trace_ids=list(dict.fromkeys([*(run.trace_id for run in parts.runs), *parts.trace_ids])),
        scenario=None,
        is_under_way=any(run.status in UNFINISHED for run in parts.runs),
        truncated=truncated,
    )
    return Timeline(
        session=session,
        lanes=lanes,
        recordings=list(map(recording_row, parts.recordings)),
        activity=page_activity(traces.platform, caller.tenant_id, parts.recordings),
    )
