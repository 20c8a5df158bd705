"""The trials of one scenario on one model, taken together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from pilothouse.scoring.report import Tally
from pilothouse.scoring.results import Fault, Result, Status
from pilothouse.scoring.statistics import mean

FAULTS: tuple[Fault, ...] = get_args(Fault)
_WORST_FIRST: tuple[Status, ...] = ("failed", "errored", "unscored", "passed")

Trials = dict[str, list[Result]]


def by_model(results: Iterable[Result]) -> dict[str, Trials]:
    """By label, and then by scenario key."""
    models: dict[str, Trials] = defaultdict(lambda: defaultdict(list))
    for result in results:
        models[result.label][result.scenario_key].append(result)
    return {label: dict(trials) for label, trials in models.items()}


def tally(trials: Sequence[Result]) -> Tally:
    """It has passed only if each trial has. Its fault is the commonest."""
    statuses = [trial.status for trial in trials]
    faults = [trial.fault for trial in trials if trial.fault and trial.status != "passed"]
    return Tally(
        status=next((status for status in _WORST_FIRST if status in statuses), "unscored"),
        passed=statuses.count("passed"),
        trials=len(trials),
        fault=next(iter(fault_counts(faults))) if faults else None,
        score=mean([trial.score for trial in trials], 3),
        flaky=is_flaky(statuses),
    )


def is_flaky(statuses: Sequence[Status]) -> bool:
    """A trial that the judge left unscored says nothing either way."""
    return "passed" in statuses and ("failed" in statuses or "errored" in statuses)


def fault_counts(faults: Iterable[Fault]) -> dict[Fault, int]:
    """The commonest first."""
    return dict(sorted(Counter(faults).items(), key=lambda pair: (-pair[1], FAULTS.index(pair[0]))))
