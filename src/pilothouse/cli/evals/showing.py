"""A run's outcome, for a person at a terminal or reading a log."""

import sys
from collections.abc import Iterator

from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import visible
from pilothouse.scoring.formats import display
from pilothouse.scoring.formats.overview import why_not_passed
from pilothouse.scoring.gate import MOST_NAMED, Decision, trials_of
from pilothouse.scoring.report import Comparison, Report
from pilothouse.scoring.scenarios import Suite
from pilothouse.scoring.text import clipped, counted, listed, one_line
from pilothouse.scoring.trials import tally

# A run up to this size shows its passes too.
MOST_ROWS = 40
COLOURS = {"passed": "green", "failed": "red", "errored": "red", "unscored": "yellow"}


def show(report: Report, suite: Suite, decision: Decision) -> None:
    if sandbox := report.metadata.get("sandbox"):
        print(visible(f"Against {sandbox}"), end="\n\n")
    _show_scenarios(report, suite)
    print_table(["Model", "Passed", "95% interval", "Score", "Median", "Cost", "Faults"], _model_rows(report))
    notes = [
        f"Fix {display.words(each.fault)}: {one_line(each.recommendation, 400)}" for each in report.recommendations
    ]
    if report.verdict:
        notes.append(f"Verdict: {report.verdict.winner}. {one_line(report.verdict.rationale, 400)}")
    if usage := report.judge_usage:
        notes.append(f"Judge: {report.judge}, {counted(usage.calls, 'call')}, {display.money(usage.cost, True)}")
    for lines in (notes, list(_changes(decision.comparison)) if decision.comparison else []):
        if lines:
            print("", *map(visible, lines), sep="\n")
    _show_decision(decision)


def _show_scenarios(report: Report, suite: Suite) -> None:
    ungated = {group.key for group in suite.groups if not group.gated}
    cells = trials_of(report.results)
    shown = [
        trials for trials in cells.values() if len(cells) <= MOST_ROWS or any(r.status != "passed" for r in trials)
    ]
    has_models = len(report.models) > 1
    rows: list[list[Cell]] = []
    for trials in shown[:MOST_ROWS]:
        first, counts = trials[0], tally(trials)
        result = display.words(counts.fault or counts.status)
        result = f"{counts.passed}/{counts.trials} · " * (counts.trials > 1) + result + ", flaky" * counts.flaky
        result += ", not gated" * (first.group in ungated)
        why = next((why_not_passed(trial) for trial in trials if trial.status != "passed"), "")
        names: list[Cell] = [clipped(first.scenario_key, 60), *[first.label] * has_models]
        rows.append([*names, (result, "yellow" if counts.flaky else COLOURS[counts.status]), one_line(why, 200)])
    if rows:
        print_table(["Scenario", *["Model"] * has_models, "Result", "Why"], rows)
        if len(shown) > MOST_ROWS:
            print(f"{len(shown) - MOST_ROWS:,} more did not pass. --html and --json have them all.")
        print()


def _model_rows(report: Report) -> Iterator[list[Cell]]:
    for label, model in report.models.items():
        faults = model.faults | ({"unscored": model.unscored} if model.unscored else {})
        yield [
            (label, "bold"),
            display.passes(model.passed, model.results),
            display.interval(model.interval),
            display.percent(model.avg_score),
            display.duration(model.p50_ms),
            display.money(model.cost, bool(model.estimated)),
            ", ".join(f"{count} {display.words(fault)}" for fault, count in faults.items()),
        ]


def _changes(comparison: Comparison) -> Iterator[str]:
    for label, test in comparison.tests.items():
        yield f"{label} against the baseline. {test.summary}"
    if not comparison.tests:
        yield "The baseline has no scored scenario in common with this run on the same model, so it says nothing."
    for name in ("regressed", "fixed", "unscored"):
        if keys := list(dict.fromkeys(change.scenario_key for change in getattr(comparison, name))):
            yield f"{name.capitalize()}: {listed(keys, most=MOST_NAMED)}"


def _show_decision(decision: Decision) -> None:
    word, colour = ("FAILED", "red") if decision.shortfalls else ("PASSED", "green")
    if sys.stdout.isatty():
        from rich.console import Console

        Console().print(f"\n{word}", style=f"bold {colour}")
    else:
        print(f"\n{word}")
    for shortfall in decision.shortfalls:
        print(f"  {visible(shortfall)}")
