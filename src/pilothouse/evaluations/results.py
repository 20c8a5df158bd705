"""Reads a run's results, with their overrulings and their costs applied."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from pilothouse.evaluations.costs import Pricing, judge_trace_ids, lacks_usage
from pilothouse.evaluations.models import EvaluationRun, StoredResult
from pilothouse.evaluations.run_schemas import Overruling, ResultRow
from pilothouse.scoring.results import Diagnosis, Result
from pilothouse.traces.store.interface import Search, Summary, TraceStore, as_hex

# Past this many ids, it is quicker to read all of a run's rows.
_MOST_NAMED = 2000
_ADVICE = "Read the answer against the reviewer's comment, and make the instructions or the scenario's notes say it."


def read_results(
    session: Session,
    run: EvaluationRun,
    pricing: Pricing,
    store: TraceStore | None,
    ids: Collection[str] | None = None,
) -> dict[str, ResultRow]:
    """By id, and without their bodies. With `ids`, those at least."""
    outlines = select(StoredResult.id, StoredResult.overruling, StoredResult.outline).where(*_among(run.id, ids))
    results = {
        # Naming the empty parts spares a deep copy of each default.
        id: overruled(ResultRow.model_validate(outline | {"id": id, "grades": {}, "metadata": {}}), overruling)
        for id, overruling, outline in session.execute(outlines)
    }
    unsure = {id for id, result in results.items() if run.published_id or lacks_usage(result)}
    bodies = _bodies(session, run.id, unsure)
    linked = [results[id].trace_id for id in unsure if lacks_usage(results[id])]
    linked += [trace_id for body in bodies.values() for trace_id in judge_trace_ids(body)]
    traces = _traces(store, run.tenant_id, set(filter(None, linked))) if store else {}
    for id, result in results.items():
        pricing.price(result, bodies.get(id, {}), traces)
    return results


def with_bodies(session: Session, run_id: str, results: Sequence[ResultRow]) -> list[ResultRow]:
    """Copies that have their prompts, answers, grades and the arguments of their calls."""
    bodies = _bodies(session, run_id, [result.id for result in results])
    return [_filled(result, bodies.get(result.id, {})) for result in results]


def _filled(result: ResultRow, body: dict[str, Any]) -> ResultRow:
    needed = {name: getattr(result, name) for name in ("scenario_key", "label", "provider", "model", "status")}
    parsed = Result.model_validate(needed | body)
    return result.model_copy(update={name: getattr(parsed, name) for name in body})


def overruled(result: ResultRow, stored: Mapping[str, Any] | None) -> ResultRow:
    if stored is None:
        return result
    overruling = result.overruling = Overruling.model_validate(stored)
    if overruling.passed:
        result.status, result.fault, result.diagnosis, result.recommendation = "passed", None, None, None
    elif result.fault is None:
        summary = f"{overruling.by or 'A person'} failed this answer" + (
            f": {said}" if (said := overruling.comment) else "."
        )
        result.status, result.fault, result.recommendation = "failed", "low_quality", _ADVICE
        result.diagnosis = Diagnosis(
            fault="low_quality", summary=summary, recommendation=_ADVICE, evidence={"scores": result.scores}
        )
    return result


def _among(run_id: str, ids: Collection[str] | None) -> list[ColumnElement[bool]]:
    if ids is None or len(ids) > _MOST_NAMED:
        return [StoredResult.run_id == run_id]
    return [StoredResult.id.in_(ids)]


def _bodies(session: Session, run_id: str, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    if not ids:
        return {}
    return dict(session.execute(select(StoredResult.id, StoredResult.body).where(*_among(run_id, ids))).all())


def _traces(store: TraceStore, tenant_id: str, ids: Collection[str]) -> dict[str, Summary]:
    if not ids:
        return {}
    spellings = list({*ids, *map(as_hex, ids)})
    found = {
        each.trace_id: each for each in store.search(tenant_id, Search(trace_ids=spellings), len(spellings)).summaries
    }
    return {id: trace for id in ids if (trace := found.get(id) or found.get(as_hex(id)))}
