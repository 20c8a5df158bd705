"""What may hold an end user's words and is not deleted with them, since it is someone else's work too."""

from collections.abc import Iterator, Sequence
from itertools import islice
from urllib.parse import urlencode

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.audit.models import AuditEvent
from pilothouse.evaluations.models import Evaluation, EvaluationRun, RunScenario, StoredResult, StoredScenario
from pilothouse.projects.fixing.models import Fix
from pilothouse.runs.models import Conversation
from pilothouse.traces.feature import Traces
from pilothouse.traces.store.interface import Search
from pilothouse.upkeep.erasing.holdings import Holdings
from pilothouse.upkeep.erasing.schemas import KeptKind, KeptRecord

# Each record's kind and id.
Kept = list[list[str]]
# Those, and its name and page.
_Found = tuple[KeptKind, str, str, str]

_MOST_OF_A_KIND = 100
_REASONS: dict[KeptKind, str] = {
    "scenario": "It was saved from one of their traces.",
    "evaluation": "Its past runs replayed their words or ran as them. Deleting it leaves the replays' traces.",
    "fix": "Its brief was made from results that sampled them.",
    "conversation": "Their turns go, but the traces of others' later turns repeat them.",
    "reported_conversation": "It has other users, whose traces may repeat their turns.",
    "trace": "It has one of their questions in it, as after the playground.",
    "audit": "It names them beside what they did in this console, and holds none of their words.",
}


def find_kept(traces: Traces, held: Holdings) -> Kept:
    from_trace = ("metadata", "from_trace")
    saved, replayed = StoredScenario.document[from_trace].as_string(), RunScenario.document[from_trace].as_string()
    as_them = select(StoredResult.run_id).filter_by(actor_id=held.user).where(StoredResult.replayed_at.is_not(None))
    with traces.platform.database.read(held.tenant_id) as session:
        scenarios = session.execute(select(StoredScenario.id, saved).where(saved.is_not(None))).all()
        replays = select(EvaluationRun.evaluation_id, replayed).join(RunScenario).where(replayed.is_not(None))
        evaluations = {id for id, trace_id in session.execute(replays.distinct()) if held.has_trace(trace_id)}
        evaluations |= set(session.scalars(select(EvaluationRun.evaluation_id).where(EvaluationRun.id.in_(as_them))))
        fixes = set(session.scalars(select(Fix.code_session_id).where(Fix.run_id.in_(list(held.samples)))))
        audited = set(session.scalars(select(AuditEvent.id).filter_by(actor_id=held.user).limit(1)))
    found: dict[KeptKind, set[str]] = {
        "scenario": {id for id, trace_id in scenarios if held.has_trace(trace_id)},
        "evaluation": evaluations,
        "fix": fixes,
        "conversation": held.shared_conversation_ids,
        "reported_conversation": held.traces.shared_conversations,
        "trace": held.traces.quoting("workbench") - held.trace_ids,
        "audit": audited,
    }
    return [[kind, id] for kind, ids in found.items() for id in islice(sorted(ids), _MOST_OF_A_KIND)]


def describe_kept(traces: Traces, tenant_id: str, lists: Sequence[Kept]) -> list[list[KeptRecord]]:
    """Each of the lists, less the records that have been deleted since."""
    ids = {kind: {id for kept in lists for its_kind, id in kept if its_kind == kind} for kind in _REASONS}
    with traces.platform.database.read(tenant_id) as session:
        found = [*_in_tables(session, ids), *_in_store(traces, tenant_id, ids)] if any(lists) else []
    records: dict[tuple[str, str], KeptRecord] = {
        (kind, id): KeptRecord(kind=kind, name=name, reason=_REASONS[kind], path=path) for kind, id, name, path in found
    }
    return [[records[kind, id] for kind, id in kept if (kind, id) in records] for kept in lists]


def _in_tables(session: Session, ids: dict[KeptKind, set[str]]) -> Iterator[_Found]:
    scenarios = select(StoredScenario.id, StoredScenario.key, Evaluation.id, Evaluation.name).join(Evaluation)
    for id, key, evaluation_id, name in session.execute(scenarios.where(StoredScenario.id.in_(ids["scenario"]))):
        yield "scenario", id, f"Scenario {key} of {name}", f"/evaluations/{evaluation_id}"
    for id, name in session.execute(select(Evaluation.id, Evaluation.name).where(Evaluation.id.in_(ids["evaluation"]))):
        yield "evaluation", id, f"Evaluation {name}", f"/evaluations/{id}"
    for fix in session.scalars(select(Fix).where(Fix.code_session_id.in_(ids["fix"]))):
        yield "fix", fix.code_session_id, f"Code session {fix.code_session_id}", f"/sandboxes/{fix.sandbox_id}"
    for id in session.scalars(select(Conversation.id).where(Conversation.id.in_(ids["conversation"]))):
        yield "conversation", id, f"Conversation {id}", f"/interactions/{id}"
    for id in ids["audit"]:
        yield "audit", id, "The audit log", "/settings/audit"


def _in_store(traces: Traces, tenant_id: str, ids: dict[KeptKind, set[str]]) -> Iterator[_Found]:
    for id in ids["reported_conversation"]:
        if traces.store.search(tenant_id, Search(equal={"conversation": id}), 1).summaries:
            yield "reported_conversation", id, f"Conversation {id}", f"/traces?{urlencode({'conversation': id})}"
    if trace_ids := list(ids["trace"]):
        for summary in traces.store.search(tenant_id, Search(trace_ids=trace_ids), len(trace_ids)).summaries:
            yield "trace", summary.trace_id, f"Trace {summary.trace_id}", f"/traces/{summary.trace_id}"
