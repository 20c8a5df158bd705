"""What changed between two runs, and whether it is more than chance."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from pilothouse.scoring.formats.display import chance, rate
from pilothouse.scoring.report import Change, Comparison, PairedTest, Tally
from pilothouse.scoring.results import Result
from pilothouse.scoring.statistics import SIGNIFICANCE, paired_p_value
from pilothouse.scoring.text import counted, natural_order
from pilothouse.scoring.trials import Trials, by_model, tally

# The worst first. Each is a field of `Comparison`.
Outcome = Literal["regressed", "still_failing", "unscored", "fixed", "added", "removed", "still_passing"]


def compare(before: Sequence[Result], after: Sequence[Result]) -> Comparison:
    """By scenario and model. Two runs of one model each are paired even if the model is what changed."""
    old, new = by_model(before), by_model(after)
    if len(old) == len(new) == 1:
        old = dict(zip(new, old.values(), strict=True))
    comparison = Comparison()
    for label in sorted(old.keys() | new.keys()):
        earlier, later = old.get(label, {}), new.get(label, {})
        for key in earlier.keys() | later.keys():
            was, now = (tally(side[key]) if key in side else None for side in (earlier, later))
            if (outcome := outcome_of(was, now)) == "still_passing":
                comparison.still_passing += 1
            else:
                getattr(comparison, outcome).append(Change(scenario_key=key, label=label, before=was, after=now))
        if test := paired_test(earlier, later):
            comparison.tests[label] = test
    for _, changes in comparison:
        if isinstance(changes, list):
            changes.sort(key=lambda change: (natural_order(change.scenario_key), change.label))
    return comparison


def outcome_of(was: Tally | None, now: Tally | None) -> Outcome:
    if was is None:
        return "added"
    if now is None:
        return "removed"
    if now.status == "unscored" or (was.status, now.status) == ("unscored", "passed"):
        return "unscored"
    if now.status == "passed":
        return "still_passing" if was.status == "passed" else "fixed"
    return "regressed" if was.status == "passed" else "still_failing"


def paired_test(before: Trials, after: Trials) -> PairedTest | None:
    """Over the scenarios that both sides have a scored trial of, each counted once however many trials it had."""
    shares = [(_share(before[key]), _share(after[key])) for key in before.keys() & after.keys()]
    pairs = [(old, new) for old, new in shares if old is not None and new is not None]
    if not pairs:
        return None
    differences = [new - old for old, new in pairs if new != old]
    p_value = paired_p_value(differences)
    up = sum(difference > 0 for difference in differences)
    was, now = (float(100 * sum(side) / len(pairs)) for side in zip(*pairs, strict=True))
    test = PairedTest(
        pairs=len(pairs),
        before=round(was, 1),
        after=round(now, 1),
        p_value=float(f"{p_value:.4g}"),
        conclusion="no_clear_change",
        summary=f"No change: {rate(now)} in both runs, over {counted(len(pairs), 'shared scenario')}.",
    )
    moves = (
        f"{rate(was)} to {rate(now)} over {counted(len(pairs), 'shared scenario')}, "
        f"{up:,} up and {len(differences) - up:,} down"
    )
    if p_value < SIGNIFICANCE:
        test.conclusion = "better" if now > was else "worse"
        test.summary = f"{test.conclusion.capitalize()}: {moves} ({chance(p_value)})."
    elif differences:
        test.summary = f"No clear change: {moves}, which chance could explain ({chance(p_value)})."
    return test


def _share(trials: Sequence[Result]) -> Fraction | int | None:
    statuses = [trial.status for trial in trials]
    passed, scored = statuses.count("passed"), len(statuses) - statuses.count("unscored")
    if not scored:
        return None
    # Whole numbers are many times quicker than fractions, and most shares are 0 or 1.
    return passed // scored if passed in (0, scored) else Fraction(passed, scored)
