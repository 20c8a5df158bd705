"""One run, read for a caller: its detail, a scenario of it, and how it differs from another."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.figures import Figures
from pilothouse.evaluations.fixes import resolved_fixes
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredScenario
from pilothouse.evaluations.records import find_evaluation, find_run, require_reading
from pilothouse.evaluations.results import with_bodies
from pilothouse.evaluations.run_schemas import (
    Costs,
    DrillDown,
    EvaluationRunDetail,
    EvaluationRunQuery,
    EvaluationRunSummary,
    Matrix,
    MatrixRow,
    RunComparison,
)
from pilothouse.evaluations.summaries import passes_in, percent
from pilothouse.evaluations.views import run_summary, runs_before
from pilothouse.scoring.comparison import compare
from pilothouse.scoring.report import FixItem

SHOWN_PROMPT = 300


@dataclass
class OpenRun:
    session: Session
    evaluation: Evaluation
    agent: Agent
    run: EvaluationRun
    figures: Figures


@contextmanager
def open_run(evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str) -> Iterator[OpenRun]:
    require_reading(caller)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id)
        agent, run = find_agent(session, evaluation.agent_id), find_run(session, evaluation.id, run_id)
        yield OpenRun(session, evaluation, agent, run, evaluations.figures.of(session, run))


def fixes_of(evaluations: Evaluations, opened: OpenRun, model: str | None = None) -> list[FixItem]:
    figures = opened.figures
    if model and model not in figures.labels:
        raise Invalid(f"model: This run has no such model. It has {', '.join(figures.labels)}.")
    return resolved_fixes(evaluations.runs, opened.agent, figures.report_of_model(model) if model else figures.report)


def get_run(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str, query: EvaluationRunQuery
) -> EvaluationRunDetail:
    with open_run(evaluations, caller, evaluation_id, run_id) as opened:
        session, run, figures = opened.session, opened.run, opened.figures
        report, passes = figures.report, passes_in(figures.report)
        passed = sum(model.passed for model in passes.values())
        live = {"per_model": passes, "passed": passed, "pass_rate": percent(passed, len(figures.results))}
        among = figures.by_scenario.get(query.scenario_key, []) if query.scenario_key else figures.results
        shown = [
            result
            for result in (among if query.results else ())
            if query.model in (None, "", result.label) and not (query.failed_only and result.status == "passed")
        ]
        return EvaluationRunDetail(
            **dict(run_summary(session, run)) | live | {"avg_score": figures.avg_score},
            scores=figures.scores | {"_selection": run.selection},
            models=report.models,
            rates={each.label: each.cost_rate for each in figures.results if each.cost_rate},
            verdict=report.verdict,
            recommendations=report.recommendations,
            fix_items=fixes_of(evaluations, opened, query.model),
            costs=Costs(scenarios=figures.scenario_costs if query.results else {}, run=figures.costs),
            results=with_bodies(session, run.id, shown[query.offset :][: query.limit]),
            matching_results=len(shown),
        )


def get_progress(evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str) -> EvaluationRunSummary:
    require_reading(caller)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        return run_summary(session, find_run(session, evaluation_id, run_id))


def get_matrix(evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str) -> Matrix:
    with open_run(evaluations, caller, evaluation_id, run_id) as opened:
        columns = select(StoredScenario.key, StoredScenario.id, StoredScenario.enabled)
        in_suite = opened.session.execute(columns.where(StoredScenario.evaluation_id == opened.evaluation.id))
        stored = {key: (id, enabled) for key, id, enabled in in_suite}
    figures, rows = opened.figures, []
    for scenario in figures.scenarios:
        (id, enabled), line = stored.get(scenario.key, (None, None)), figures.line(scenario.key)
        rows.append(
            MatrixRow(
                key=scenario.key,
                group=scenario.group,
                prompt=scenario.prompt[:SHOWN_PROMPT],
                expected_tools=scenario.expectations.tools,
                scenario_id=id,
                enabled=enabled,
                cells=line.cells,
                cost=line.cost.cost,
                judge_cost=line.cost.judge_cost,
                estimated=line.cost.estimated,
            )
        )
    return Matrix(models=figures.labels, rows=rows)


def get_drill_down(evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str, key: str) -> DrillDown:
    with open_run(evaluations, caller, evaluation_id, run_id) as opened:
        scenario = next((each for each in opened.figures.scenarios if each.key == key), None)
        if scenario is None:
            raise NotFound("This run has no such scenario.")
        return DrillDown(
            scenario=scenario, results=with_bodies(opened.session, opened.run.id, opened.figures.by_scenario[key])
        )


def compare_runs(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str, base_id: str | None = None
) -> RunComparison:
    """With no base named, against the complete run before it."""
    with open_run(evaluations, caller, evaluation_id, run_id) as opened:
        session, run = opened.session, opened.run
        base = find_run(session, evaluation_id, base_id) if base_id else runs_before(session, [run]).get(run.id)
        if base is None:
            raise Invalid(
                f"No complete run came before #{run.number}. Run the evaluation again, or name a base.", code="no_base"
            )
        comparison = compare(evaluations.figures.of(session, base).results, opened.figures.results)
        return RunComparison(**dict(comparison), base=run_summary(session, base), run=run_summary(session, run))
