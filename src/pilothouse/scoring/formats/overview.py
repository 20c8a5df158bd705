"""A report laid out as the documents show it: its totals, and a row for each scenario."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pilothouse.scoring.formats.display import money, passes
from pilothouse.scoring.report import FixItem, Report, Tally
from pilothouse.scoring.results import Result, total_usage
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.statistics import mean, total
from pilothouse.scoring.text import counted, listed
from pilothouse.scoring.trials import by_model, tally


class Cell(NamedTuple):
    tally: Tally
    trials: list[Result]

    @property
    def telling(self) -> Result:
        """The trial that best shows why the cell has its status."""
        alike = [trial for trial in self.trials if trial.status == self.tally.status]
        return next((trial for trial in alike if trial.fault == self.tally.fault), alike[0])

    def tools(self) -> dict[str, bool]:
        """Each tool that the telling trial called, and whether a call to it failed."""
        calls = self.telling.tool_calls
        failed = {call.name for call in calls if call.error}
        return {call.name: call.name in failed for call in calls}


@dataclass
class Row:
    number: int
    scenario: Scenario
    # By label. A model that has no result for the scenario is left out.
    cells: dict[str, Cell]

    @property
    def results(self) -> list[Result]:
        return [trial for cell in self.cells.values() for trial in cell.trials]

    @property
    def fell_short(self) -> bool:
        return any(cell.tally.status != "passed" for cell in self.cells.values())


class Overview:
    def __init__(self, report: Report) -> None:
        self.title = str(report.metadata.get("suite") or "Evaluation")
        self.stopped = str(report.metadata.get("stopped") or "")
        self.sandbox = str(report.metadata.get("sandbox") or "")
        self.rows = _rows(report)
        self.numbers = {row.scenario.key: row.number for row in self.rows}
        self.results = len(report.results)
        self.passed = sum(result.status == "passed" for result in report.results)
        self.errored = sum(result.status == "errored" for result in report.results)
        self.unscored = sum(result.status == "unscored" for result in report.results)
        self.flaky = sum(cell.tally.flaky for row in self.rows for cell in row.cells.values())
        self.score = mean((result.score for result in report.results), 3)
        self.cost = cost_of(report.results)
        self.judge_usage = report.judge_usage or total_usage(result.judge_usage for result in report.results)
        self.has_estimate = self.cost.startswith("~") or bool(self.judge_usage and self.judge_usage.cost)

    def groups(self) -> dict[str | None, list[Row]]:
        groups: dict[str | None, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.scenario.group, []).append(row)
        return groups


def _rows(report: Report) -> list[Row]:
    scenarios = {scenario.key: scenario for scenario in report.scenarios}
    for result in report.results:
        if (key := result.scenario_key) not in scenarios:
            scenarios[key] = Scenario(key=key, prompt=result.prompt or "", group=result.group)
    rows = {key: Row(number, scenario, {}) for number, (key, scenario) in enumerate(scenarios.items(), 1)}
    trials = by_model(report.results)
    for label in dict.fromkeys([*report.models, *trials]):
        for key, results in trials.get(label, {}).items():
            rows[key].cells[label] = Cell(tally(results), results)
    return list(rows.values())


def results_of(rows: Iterable[Row]) -> list[Result]:
    return [result for row in rows for result in row.results]


def passes_on(rows: Iterable[Row], label: str) -> str:
    tallies = [row.cells[label].tally for row in rows if label in row.cells]
    return passes(sum(each.passed for each in tallies), sum(each.trials for each in tallies))


def cost_of(results: Sequence[Result]) -> str:
    return money(total(result.cost for result in results), any(each.cost_source == "estimated" for each in results))


def judge_cost_of(results: Iterable[Result]) -> float | None:
    return total(result.judge_usage.cost for result in results if result.judge_usage)


def scope_of(item: FixItem, report: Report) -> str:
    """`3 scenarios · both models`"""
    scenarios = counted(len(item.scenario_keys), "scenario")
    if len(report.models) < 2:
        return scenarios
    if len(item.models) < len(report.models):
        return f"{scenarios} · {listed(item.models)}"
    return f"{scenarios} · {'both' if len(item.models) == 2 else 'all'} models"


def judged_by(report: Report) -> str:
    return "rules" if not report.verdict or report.verdict.judge == "pass rate" else report.verdict.judge


def why_not_passed(result: Result) -> str:
    if result.diagnosis:
        return result.diagnosis.summary
    if result.status == "unscored":
        problems = (f"{key}: {grade.problem}" for key, grade in result.grades.items() if grade.problem)
        return next(problems, "Nothing gave it a score.")
    return result.error or result.recommendation or "It did not pass."
