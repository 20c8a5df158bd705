"""Everything that a tenant holds of one end user. A preview counts it, and an erasure deletes it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.recordings.models import Recording
from pilothouse.runs.models import SEVERAL, Conversation, Run
from pilothouse.runs.toolbox.models import Memory
from pilothouse.traces.feature import Traces
from pilothouse.traces.redaction.redactor import pseudonym
from pilothouse.traces.store.interface import as_hex
from pilothouse.upkeep.erasing.schemas import Counts
from pilothouse.upkeep.erasing.their_traces import TheirTraces

_IDS_PER_STEP = 500


def in_steps(ids: Collection[str]) -> Iterator[list[str]]:
    listed = list(ids)
    return (listed[at : at + _IDS_PER_STEP] for at in range(0, len(listed), _IDS_PER_STEP))


def _among(session: Session, wanted: Any, column: Any, ids: Collection[str], *where: Any) -> set[str]:
    return {each for step in in_steps(ids) for each in session.scalars(select(wanted).where(column.in_(step), *where))}


class Holdings:
    def __init__(self, traces: Traces, tenant_id: str, user: str) -> None:
        self._store, self.tenant_id, self.user = traces.store, tenant_id, user
        self._names = [user, pseudonym(tenant_id, user)]
        self.traces = TheirTraces(traces.store, tenant_id, self._names)
        with traces.platform.database.read(tenant_id) as session:
            runs = session.execute(select(Run.id, Run.trace_id, Run.conversation_id).filter_by(actor_id=user)).all()
            self.run_ids = {run.id for run in runs}
            # A run under way has no trace that names its actor yet.
            self.traces.unnamed |= {run.trace_id for run in runs} - self.traces.named
            self.trace_ids = self.traces.named | self.traces.unnamed
            self.memory_ids = set(session.scalars(select(Memory.id).filter_by(actor_id=user)))
            self._find_conversations(session, {run.conversation_id for run in runs})
            self._find_samples(session)
        self.judge_trace_ids = self.traces.judging(self.trace_ids, self.samples) - self.trace_ids

    def counts(self) -> Counts:
        steps = in_steps(self.trace_ids)
        return Counts(
            traces=len(self.trace_ids),
            judge_traces=len(self.judge_trace_ids),
            scores=sum(len(self._store.scores(self.tenant_id, step)) for step in steps),
            runs=len(self.run_ids),
            conversations=len(self.conversation_ids),
            recordings=len(self.recording_ids),
            memories=len(self.memory_ids),
            sampled_results=sum(map(len, self.samples.values())),
        )

    def has_trace(self, trace_id: str) -> bool:
        return trace_id in self.trace_ids or as_hex(trace_id) in self.trace_ids

    def _find_conversations(self, session: Session, spoken_in: set[str]) -> None:
        self.conversation_ids = set(session.scalars(select(Conversation.id).filter_by(actor_id=self.user)))
        # The runs of a default conversation are not sent each other's turns.
        shared = Conversation.actor_id == SEVERAL, ~Conversation.is_default
        self.shared_conversation_ids = _among(session, Conversation.id, Conversation.id, spoken_in, *shared)
        self.recording_ids = set(session.scalars(select(Recording.id).filter_by(actor_id=self.user)))
        self.recording_ids |= _among(session, Recording.id, Recording.run_id, self.run_ids)
        # Anyone's visit to a conversation filmed what was said in it.
        filmed = spoken_in | self.conversation_ids
        self.recording_ids |= _among(
            session, Recording.id, Recording.conversation_id, filmed, Recording.run_id.is_(None)
        )

    def _find_samples(self, session: Session) -> None:
        sampling = select(EvaluationRun.id).join(Evaluation).where(Evaluation.kind == "sampling")
        results = select(StoredResult.run_id, StoredResult.scenario_key, StoredResult.actor_id)
        # By evaluation run. A sample's key is its trace's id.
        self.samples: dict[str, set[str]] = defaultdict(set)
        for run_id, key, actor_id in session.execute(results.where(StoredResult.run_id.in_(sampling))):
            if actor_id in self._names or self.has_trace(key):
                self.samples[run_id].add(key)
