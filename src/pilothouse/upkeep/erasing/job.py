"""Carries an erasure out. Each record goes before those by which it is found, so a second try finds what is left."""

from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import delete, select, update

from pilothouse.core.compacting import BRIEF_REWRITE_BYTES
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.evaluations.figures import GIVEN_VERDICT
from pilothouse.evaluations.live.models import LivePick, LiveRule
from pilothouse.evaluations.models import EvaluationRun, RunScenario, StoredResult
from pilothouse.evaluations.summaries import summarise
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import delete_recordings
from pilothouse.runs.deleting import delete_runless_conversations, delete_runs
from pilothouse.runs.ending import stop_run
from pilothouse.runs.feature import Runs
from pilothouse.runs.models import UNFINISHED, Conversation, Run
from pilothouse.runs.toolbox.models import Memory
from pilothouse.traces.retention import erase
from pilothouse.upkeep import space
from pilothouse.upkeep.erasing.holdings import Holdings, in_steps
from pilothouse.upkeep.models import Erasure

ERASE_JOB = "upkeep.erase"


def register_erasing(runs: Runs) -> None:
    runs.platform.jobs.register(ERASE_JOB, lambda tenant_id, job: _carry_out(runs, tenant_id, **job), is_long=True)
    unfinished = select(Erasure.tenant_id, Erasure.id.label("erasure_id")).where(Erasure.status != "done")
    runs.platform.jobs.recover(ERASE_JOB, unfinished)


def _carry_out(runs: Runs, tenant_id: str, erasure_id: str) -> None:
    database, note = runs.platform.database, partial(_note, runs, tenant_id, erasure_id)
    with database.read(tenant_id) as session:
        erasure = session.get_one(Erasure, erasure_id)
    if erasure.end_user is not None:
        _stop_runs(runs, tenant_id, erasure.end_user)
        _delete(runs, Holdings(runs.traces, tenant_id, erasure.end_user))
        note(end_user=None, status="overwriting")
    is_clean = not any(erasure.counts.values()) or space.rewrite_files(database, runs.traces.store, BRIEF_REWRITE_BYTES)
    note(status="done", files_rewritten=is_clean, finished_at=now())


def _note(runs: Runs, tenant_id: str, erasure_id: str, **values: Any) -> None:
    with runs.platform.database.write(tenant_id) as session:
        session.execute(update(Erasure).where(Erasure.id == erasure_id).values(values))
        for type in ("data", "traces", "conversation"):
            runs.platform.events.publish(tenant_id, type, session=session)


def _stop_runs(runs: Runs, tenant_id: str, user: str) -> None:
    with runs.platform.database.read(tenant_id) as session:
        under_way = session.scalars(select(Run.id).filter_by(actor_id=user).where(Run.status.in_(UNFINISHED))).all()
    for run_id in under_way:
        with suppress(NotFound):
            stop_run(runs, tenant_id, run_id, "cancelled", "Its user's data is being deleted.", "erased")


def _delete(runs: Runs, held: Holdings) -> None:
    platform, tenant_id = runs.platform, held.tenant_id
    erase_traces = partial(erase, platform, runs.traces.store, tenant_id)
    for step in in_steps(held.judge_trace_ids):
        erase_traces(step)
    for run_id, keys in held.samples.items():
        _delete_samples(runs, tenant_id, run_id, list(keys))
    for step in in_steps(held.recording_ids):
        delete_recordings(platform, tenant_id, Recording.id.in_(step))
    for step in (*in_steps(held.traces.unnamed), *in_steps(held.traces.named)):
        _delete_picks(runs, tenant_id, step)
        erase_traces(step)
    for step in in_steps(held.run_ids):
        delete_runs(platform, tenant_id, Run.id.in_(step))
    delete_runless_conversations(platform, tenant_id, Conversation.actor_id == held.user)
    with platform.database.write(tenant_id) as session:
        session.execute(delete(Memory).filter_by(actor_id=held.user))


def _delete_samples(runs: Runs, tenant_id: str, run_id: str, keys: list[str]) -> None:
    """The run's summary is written again, since its advice and the judge's verdict may quote them."""
    with runs.platform.database.write(tenant_id) as session:
        if (run := session.get(EvaluationRun, run_id, with_for_update=True)) is None:
            return
        results = delete(StoredResult).filter_by(run_id=run_id).where(StoredResult.scenario_key.in_(keys))
        gone = session.scalars(results.returning(StoredResult.scenario_key)).all()
        session.execute(delete(RunScenario).filter_by(run_id=run_id).where(RunScenario.key.in_(keys)))
        run.scenario_count -= len(set(gone))
        run.expected_results, run.landed_results = run.expected_results - len(gone), run.landed_results - len(gone)
        run.scores = {name: value for name, value in run.scores.items() if name != GIVEN_VERDICT}
        summarise(session, run, store=runs.traces.store)
        runs.platform.events.publish(tenant_id, "evaluation_run", run.id, run.status, session=session)


def _delete_picks(runs: Runs, tenant_id: str, trace_ids: list[str]) -> None:
    with runs.platform.database.write(tenant_id) as session:
        theirs = LivePick.rule_id.in_(select(LiveRule.id)), LivePick.trace_id.in_(trace_ids)
        rule_ids = set(session.scalars(delete(LivePick).where(*theirs).returning(LivePick.rule_id)))
        # A provider's refusal may quote the prompt.
        session.execute(update(LiveRule).where(LiveRule.id.in_(rule_ids)).values(problem=None))
