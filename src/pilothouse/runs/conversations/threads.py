"""Reported traces as rows of the list. Those that share a conversation id are one thread."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners, traced_names
from pilothouse.runs.conversations.schemas import InteractionRow, InteractionTokens, Preview
from pilothouse.runs.conversations.stored import name_of
from pilothouse.traces.store.interface import Cursor, Identity, Search, Summary, TraceStore, moment_at

ID_PREFIX = "trace-"
COUNTED_TRACES = 200
_BATCH = 250
# A page looks at about this many traces, however few conversations they make up. A thread's search counts as several.
_PAGE_EFFORT, _THREAD_EFFORT = 5000, 10


def reported(conversation: str | None = None) -> Search:
    """A run's own trace has another source, and is read through its conversation."""
    return Search(sources=["app"], requests_only=True, equal={"conversation": conversation} if conversation else {})


def newest_threads(
    store: TraceStore, tenant_id: str, agent: Agent | None, since_us: int | None, until_us: int | None
) -> Iterator[tuple[int, list[Summary] | None]]:
    """Each thread, newest trace first, at that trace's time. None marks the time at which the page gave up looking."""
    seen: set[str] = set()
    effort, previous_us = 0, None
    found = (_every(store, tenant_id, search, (since_us, until_us)) for search in _searches(agent))
    for summary, search in heapq.merge(*found, key=lambda each: -each[0].start_us):
        if effort >= _PAGE_EFFORT and summary.start_us != previous_us:
            yield summary.start_us, None
            return
        effort, previous_us = effort + 1, summary.start_us
        if agent and agent.status == "observed" and summary.identity != identity_of(agent):
            continue
        if agent and agent.declared_as and search.equal and summary.agent_id:  # The search by id finds its own.
            continue
        if not summary.conversation:
            yield summary.start_us, [summary]
        elif summary.conversation not in seen:
            seen.add(summary.conversation)
            effort += _THREAD_EFFORT
            within = replace(search, equal=search.equal | {"conversation": summary.conversation})
            thread = store.search(tenant_id, within, COUNTED_TRACES + 1).summaries
            # A thread with a newer trace was on an earlier page.
            if thread and (until_us is None or thread[0].start_us <= until_us):
                yield summary.start_us, thread


def thread_rows(session: Session, threads: Sequence[list[Summary]]) -> list[InteractionRow]:
    if not threads:
        return []
    owners = Owners.read(session)
    agents = (owners.of(newest.service, newest.agent_name, newest.action, newest.agent_id) for newest, *_ in threads)
    return list(map(_row, threads, agents))


def _row(thread: list[Summary], agent: Agent | None) -> InteractionRow:
    counted, newest = thread[:COUNTED_TRACES], thread[0]
    tokens_in = sum(each.usage.input or 0 for each in counted)
    tokens_out = sum(each.usage.output or 0 for each in counted)
    action = newest.identity[2]
    return InteractionRow(
        # The oldest trace names the thread, so that its id stays as it grows.
        id=ID_PREFIX + counted[-1].trace_id,
        source="telemetry",
        agent_name=newest.agent_name,
        action_name=action,
        display_name=f"{newest.agent_name}.{action}" if action else newest.agent_name,
        agent=name_of(agent) if agent else None,
        conversation=newest.conversation,
        partial=len(thread) > COUNTED_TRACES,
        tokens=InteractionTokens(input=tokens_in, output=tokens_out, total=tokens_in + tokens_out),
        model=next((each.model for each in counted if each.model), None),
        message_count=sum(bool(each.question) + each.llm_calls + each.tool_call_count for each in counted),
        generation_count=sum(each.llm_calls for each in counted),
        preview=Preview(
            input=next((each.question.text for each in counted if each.question), None),
            output=next((each.answer.text for each in counted if each.answer), None),
        ),
        created_at=moment_at(counted[-1].start_us),
        last_activity_at=moment_at(newest.start_us),
    )


def _searches(agent: Agent | None) -> list[Search]:
    if agent is None:
        return [reported()]
    if agent.status == "observed":
        fields = dict(zip(("service", "agent", "action"), identity_of(agent), strict=True))
        return [replace(reported(), equal={field: value for field, value in fields.items() if value})]
    by_name = [replace(reported(), equal={"agent": name}) for name in traced_names(agent)]
    return [replace(reported(), attributes=[("platform.agent_id", agent.id)]), *by_name]


def identity_of(agent: Agent) -> Identity:
    return agent.service_name, agent.agent_class_name, agent.action_name


def _every(
    store: TraceStore, tenant_id: str, search: Search, start_us: tuple[int | None, int | None]
) -> Iterator[tuple[Summary, Search]]:
    before: Cursor | None = None
    while True:
        summaries, before = store.search(tenant_id, replace(search, start_us=start_us), _BATCH, before)
        yield from ((summary, search) for summary in summaries)
        if before is None:
            return
