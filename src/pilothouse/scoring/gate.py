"""Whether a run is good enough to let a change through."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import floor
from pathlib import Path

from pydantic import ValidationError

from pilothouse.scoring.comparison import compare
from pilothouse.scoring.report import Comparison, Report
from pilothouse.scoring.results import Result
from pilothouse.scoring.scenarios import ScoringError, Suite
from pilothouse.scoring.text import listed

# In a report's metadata: why its run ended before every replay had a result.
STOPPED = "stopped"
MOST_NAMED = 10


@dataclass(frozen=True)
class Decision:
    shortfalls: list[str]
    comparison: Comparison | None = None


def decide(
    report: Report,
    suite: Suite,
    *,
    min_pass_rate: float | None = None,
    min_scenario_pass_rate: float | None = None,
    baseline: Report | None = None,
) -> Decision:
    """It passes if there is no shortfall. Rates run from 0 to 1, and only the status `passed` is a pass."""
    if any(rate is not None and not 0 <= rate <= 1 for rate in (min_pass_rate, min_scenario_pass_rate)):
        raise ScoringError("A pass rate runs from 0 to 1.")
    ungated = {group.key for group in suite.groups if not group.gated}
    gated = [result for result in report.results if result.group not in ungated]
    shortfalls = [str(report.metadata[STOPPED])] if STOPPED in report.metadata else []
    if not (report.results or shortfalls):
        shortfalls.append("The run has no results.")
    shortfalls += _by_model(gated, suite, min_pass_rate)
    if min_scenario_pass_rate is not None:
        shortfalls += _by_scenario(gated, min_scenario_pass_rate)
    if baseline is None:
        return Decision(shortfalls)
    comparison = compare(baseline.results, report.results)
    tests = (compare(baseline.results, gated) if ungated else comparison).tests
    shortfalls += [
        f"{label} is worse than the baseline. {test.summary}"
        for label, test in tests.items()
        if test.conclusion == "worse"
    ]
    return Decision(shortfalls, comparison)


def stopped(cause: str, landed: int, expected: int) -> str:
    return f"The run {cause} after {landed} of {expected} replays."


def selected(suite: Suite, keys: Collection[str] = (), group: str | None = None) -> Suite:
    """A key that is mistyped is an error, as it would otherwise be a test that never runs."""
    scenarios, wanted = suite.scenarios, set(keys)
    if group is not None:
        # A catalog's set may be named as `product/set`.
        scenarios = [scenario for scenario in scenarios if scenario.group in (group, group.rpartition("/")[2])]
        if not scenarios:
            raise ScoringError(f"{suite.name} has no scenario in the group {group}.")
    if unknown := wanted - {scenario.key for scenario in scenarios}:
        place = suite.name if group is None else f"The group {group}"
        raise ScoringError(f"{place} has no scenario to run with the key {listed(sorted(unknown), 'or')}.")
    if not scenarios:
        raise ScoringError(f"{suite.name} has no scenario to run.")
    return suite.model_copy(update={"scenarios": [each for each in scenarios if not wanted or each.key in wanted]})


def read_report(path: str | Path) -> Report:
    try:
        return Report.model_validate(json.loads(Path(path).read_bytes()))
    except OSError as error:
        raise ScoringError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        cause = ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise ScoringError(f"{path} is not a JSON report of an earlier run ({cause}).")


def trials_of(results: Sequence[Result]) -> dict[tuple[str, str], list[Result]]:
    """By scenario key and model."""
    trials = defaultdict(list)
    for result in results:
        trials[result.scenario_key, result.label].append(result)
    return trials


def _by_model(results: Sequence[Result], suite: Suite, asked: float | None) -> Iterator[str]:
    """A group with a rate of its own is held to that alone, or the suite's would take back what it allows."""
    rates: dict[str | None, float] = {
        group.key: group.min_pass_rate for group in suite.groups if group.min_pass_rate is not None
    }
    rates[None] = next(rate for rate in (asked, suite.min_pass_rate, 1.0) if rate is not None)
    pools = defaultdict(list)
    for result in results:
        pools[result.label, result.group if result.group in rates else None].append(result)
    for (label, group), pool in pools.items():
        if (passed := _passed(pool)) / len(pool) < rates[group]:
            place = "" if group is None else f" in the group {group}"
            rate = floor(1000 * passed / len(pool)) / 10  # Down, so that it never reads as the rate that it missed.
            yield f"{label} passed {passed} of {len(pool)}{place} ({rate:g}%), and needs {100 * rates[group]:g}%."


def _by_scenario(results: Sequence[Result], rate: float) -> Iterator[str]:
    under = defaultdict(list)
    for (key, label), trials in trials_of(results).items():
        if (passed := _passed(trials)) / len(trials) < rate:
            under[label].append(f"{key} ({passed} of {len(trials)})")
    for label, scenarios in under.items():
        names = listed(scenarios, most=MOST_NAMED)
        yield f"Each scenario must pass {100 * rate:g}% of its trials. On {label}, that is not so for {names}."


def _passed(results: Sequence[Result]) -> int:
    return sum(result.status == "passed" for result in results)
