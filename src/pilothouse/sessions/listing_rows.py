"""What the list shows of each kind of session. Only the rows of one page are read."""

from collections.abc import Iterable
from datetime import timedelta
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.core.database import tenant_of
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.recordings.models import Recording
from pilothouse.runs.conversations.schemas import InteractionRow
from pilothouse.runs.conversations.stored import row_of
from pilothouse.runs.conversations.threads import COUNTED_TRACES, thread_rows
from pilothouse.runs.engine.writes import PREVIEW_LENGTH
from pilothouse.runs.models import Conversation
from pilothouse.runs.schemas import AgentName
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sessions.schemas import Outcome, SessionRow
from pilothouse.traces.store.interface import Thread, TraceStore


def of_conversations(session: Session, ids: list[str]) -> list[SessionRow]:
    conversations = session.scalars(select(Conversation).where(Conversation.id.in_(ids))).all()
    agents, recorded = _agents(session, (each.agent_id for each in conversations)), _recorded(session, ids)
    return [
        _of_interaction(row_of(each, agents[each.agent_id]), each.has_failed, each.id in recorded)
        for each in conversations
        if each.agent_id in agents
    ]


def of_threads(session: Session, store: TraceStore, threads: dict[str, Thread]) -> dict[str, SessionRow]:
    conversations = [thread.conversation for thread in threads.values()]
    found = store.traces_of_threads(tenant_of(session), conversations, COUNTED_TRACES + 1)
    traces = {id: own for id, own in zip(threads, found, strict=True) if own}
    rows = zip(traces, thread_rows(session, list(traces.values())), strict=True)
    return {id: _of_interaction(row, threads[id].has_failed, False) for id, row in rows}


def _of_interaction(row: InteractionRow, has_failed: bool, has_recording: bool) -> SessionRow:
    return SessionRow(
        id=row.id,
        kind="context",
        source="dashboard",
        reported=row.source == "telemetry",
        title=row.preview.input or f"Conversation with {row.display_name}",
        preview=row.preview.output,
        agent=row.agent,
        model=row.model,
        outcome="failed" if has_failed else None,
        message_count=row.message_count,
        has_recording=has_recording,
        started_at=row.created_at,
        last_activity_at=row.last_activity_at,
    )


def of_replays(session: Session, ids: list[str]) -> list[SessionRow]:
    named = select(StoredResult, Evaluation.name).join(EvaluationRun, StoredResult.run_id == EvaluationRun.id)
    results = session.execute(named.join(Evaluation).where(StoredResult.id.in_(ids))).all()
    agents = _agents(session, (result.agent_id for result, _ in results))
    # A replay's conversation has the id of its first run. One that went to an agent elsewhere has none.
    behind = {result.id: (result.body.get("metadata", {}).get("run_ids") or [""])[0] for result, _ in results}
    counted = select(Conversation.id, Conversation.message_count).where(Conversation.id.in_(behind.values()))
    counts, recorded = dict(session.execute(counted).all()), _recorded(session, behind.values())
    return [
        SessionRow(
            id=result.id,
            kind="scenario_result",
            source="evaluation",
            reported=False,
            title=(result.body.get("prompt") or result.scenario_key)[:PREVIEW_LENGTH],
            preview=f"{suite} · {result.scenario_key}" + (f" · trial {result.trial}" if result.trial > 1 else ""),
            agent=agents.get(result.agent_id),
            model=result.label,
            outcome=cast(Outcome | None, result.outcome),
            message_count=counts.get(behind[result.id]),
            has_recording=behind[result.id] in recorded,
            started_at=result.replayed_at - timedelta(milliseconds=result.outline.get("duration_ms") or 0),
            last_activity_at=result.replayed_at,
        )
        for result, suite in results
        if result.replayed_at
    ]


def of_recordings(session: Session, ids: list[str]) -> list[SessionRow]:
    recordings = session.scalars(select(Recording).where(Recording.id.in_(ids))).all()
    agents = _agents(session, (each.agent_id for each in recordings))
    of_sandboxes = select(SandboxBrowser.id, Sandbox.repository).join(Sandbox).where(SandboxBrowser.id.in_(ids))
    titles = {id: f"Sandbox browser: {name.rpartition('/')[2]}" for id, name in session.execute(of_sandboxes)}
    return [
        SessionRow(
            id=each.id,
            kind="recording",
            source="agent",
            reported=False,
            title=titles.get(each.id, "Browser recording"),
            preview=f"{each.event_count:,} event{'' if each.event_count == 1 else 's'}",
            agent=agents.get(each.agent_id),
            model=None,
            outcome="failed" if each.status == "failed" else None,
            message_count=None,
            has_recording=each.event_count > 0,
            started_at=each.created_at,
            last_activity_at=each.last_activity_at,
        )
        for each in recordings
    ]


def _agents(session: Session, ids: Iterable[str | None]) -> dict[str | None, AgentName]:
    names = select(Agent.id, Agent.name, Agent.slug).where(Agent.id.in_(set(filter(None, ids))))
    return {id: AgentName(id=id, name=name, slug=slug) for id, name, slug in session.execute(names)}


def _recorded(session: Session, conversation_ids: Iterable[str]) -> set[str | None]:
    linked = select(Recording.conversation_id).where(Recording.conversation_id.in_(list(conversation_ids)))
    return set(session.scalars(linked.where(Recording.event_count > 0).distinct()))
