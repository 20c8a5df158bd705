import itertools
import random
from fractions import Fraction

import pytest

from pilothouse.scoring.comparison import compare
from pilothouse.scoring.fixes import fix_items
from pilothouse.scoring.statistics import paired_p_value, pass_interval
from pilothouse.scoring.summary import build_report, criterion_scores
from pilothouse.scoring.trials import tally
from tests.support.scoring import result, sample_report


def trials(key, passed, of, label="a"):
    return [result(key, "passed" if n < passed else "failed", label, trial=n + 1) for n in range(of)]


def run(*passes, of=1, label="a"):
    return [each for number, passed in enumerate(passes) for each in trials(f"s{number}", passed, of, label)]


def random_results(chance):
    return [
        result(
            f"s{key}",
            chance.choice(["passed", "passed", "failed", "errored", "unscored"]),
            label,
            trial=trial,
            score=chance.random(),
            scores={name: chance.choice([None, chance.random()]) for name in chance.sample("xyz", 2)},
            cost=chance.random() / 7,
            duration_ms=chance.random() * 900,
            recommendation=chance.choice("pq"),
        )
        for key, label, trial in itertools.product(range(12), "abc", (1, 2))
        if chance.random() < 0.9
    ]


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_results_changes_nothing(seed):
    chance = random.Random(seed)
    results, earlier = random_results(chance), random_results(chance)

    def everything():
        report = build_report(results)
        comparison = compare(earlier, results)
        return report.to_json(), report.to_markdown(comparison), comparison, repr(criterion_scores(results))

    first = everything()
    chance.shuffle(results)
    chance.shuffle(earlier)
    assert everything() == first


def test_a_model_is_summed_up_with_unscored_results_counted_apart():
    results = [
        result("one", duration_ms=100, cost=0.1, score=1, cost_source="estimated"),
        result("one", "failed", trial=2, duration_ms=300, cost=0.2, score=0.5),
        result("two", "unscored", duration_ms=200),
        result("two", trial=2),
        result("three", "errored"),
    ]
    report = build_report(results)
    expected = {"scenarios": 3, "results": 5, "passed": 2, "errored": 1, "unscored": 1, "flaky": 1, "pass_rate": 40}
    expected |= {"avg_score": 0.75, "p50_ms": 200, "p95_ms": 300, "cost": 0.3, "priced": 2, "estimated": 1}
    assert report.models["a"].model_dump(include=set(expected)) == expected
    assert report.models["a"].faults == {"run_error": 1, "missing_content": 1}
    assert report.verdict is None
    assert tally(results[:2]).model_dump() == {
        "status": "failed",
        "passed": 1,
        "trials": 2,
        "fault": "missing_content",
        "score": 0.75,
        "flaky": True,
    }


def test_criteria_are_summed_up_without_their_gaps():
    results = [
        result("one", scores={"x": 1, "y": None}),
        result("two", scores={"x": 0.5}),
        result("3", scores={"x": None}),
    ]
    scores = criterion_scores(results)
    assert scores["x"] == {"score": 0.75, "min": 0.5, "max": 1, "passed": 1, "total": 2, "unscored": 1}
    assert scores["y"]["skipped"]
    assert criterion_scores([*results, result("one", label="b", scores={"x": 0})])["x"]["b"]["score"] == 0


@pytest.mark.parametrize(
    ("a", "b", "why"),
    [
        ({"status": "failed", "score": 1}, {"score": 0.7}, "Chance could explain"),
        ({"score": 0.8, "cost": 0}, {"score": 0.9, "cost": 1}, "higher mean score"),
        ({"cost": 2}, {"cost": 1}, "cost less"),
        ({}, {"cost": 1}, "not known"),
    ],
)
def test_the_verdict_goes_by_passes_then_score_then_cost(a, b, why):
    verdict = build_report([result("one", **a), result("one", label="b", **b)]).verdict
    assert (verdict.winner, verdict.judge) == ("b", "pass rate")
    assert why in verdict.rationale


def test_with_one_trial_the_interval_is_wilsons():
    assert pass_interval([(1, 1)] * 9 + [(0, 1)] * 3) == (46.8, 91.1)
    assert pass_interval([(1, 1)] * 10) == (72.2, 100)
    assert pass_interval([(0, 1)] * 10) == (0, 27.8)


def test_trials_narrow_the_interval_only_as_far_as_they_disagree():
    once = pass_interval([(1, 1), (0, 1)] * 5)
    assert pass_interval([(10, 10), (0, 10)] * 5) == once
    low, high = pass_interval([(6, 10), (4, 10)] * 5)
    assert once[0] < low < 50 < high < once[1]


def test_the_interval_holds_the_true_rate_about_95_times_in_100():
    chance = random.Random(1)
    held = 0
    for _ in range(400):
        rates = [chance.betavariate(0.8, 0.2) for _ in range(25)]
        low, high = pass_interval([(sum(chance.random() < rate for _ in range(5)), 5) for rate in rates])
        held += low <= 80 <= high
    assert 370 <= held <= 396


@pytest.mark.parametrize("seed", range(20))
def test_the_paired_test_agrees_with_trying_every_sign(seed):
    chance = random.Random(seed)
    differences = [Fraction(chance.randint(-2, 3), chance.choice([3, 4])) for _ in range(7)]
    sums = [abs(sum(signed)) for signed in itertools.product(*((each, -each) for each in differences))]
    assert paired_p_value(differences) == pytest.approx(sum(each >= abs(sum(differences)) for each in sums) / len(sums))


def test_a_large_paired_test_is_close_to_the_exact_one():
    assert paired_p_value([1] * 1045 + [-1] * 955) == pytest.approx(0.0466, abs=0.0005)


def test_luck_is_not_called_progress():
    def conclusion(before, after):
        return compare(before, after).tests["a"].conclusion

    assert conclusion(run(*[0] * 5), run(*[1] * 5)) == "no_clear_change"
    assert conclusion(run(*[0] * 6), run(*[1] * 6)) == "better"
    assert conclusion(run(*[1] * 6, label="old"), run(*[0] * 6)) == "worse"
    assert conclusion(run(0, 50, of=50), run(50, 50, of=50)) == "no_clear_change"
    assert conclusion(run(*[1] * 9), [result(f"s{n}", "unscored" if n else "passed") for n in range(9)]) != "worse"


def test_each_scenario_lands_in_one_list():
    moves = {
        "fixed": ("errored", "passed"),
        "regressed": ("passed", "failed"),
        "still_failing": ("failed", "errored"),
        "added": (None, "failed"),
        "removed": ("passed", None),
        "unscored": ("passed", "unscored"),
        "still_passing": ("passed", "passed"),
    }
    comparison = compare(*([result(key, move[side]) for key, move in moves.items() if move[side]] for side in (0, 1)))
    assert comparison.still_passing == 1
    for name in list(moves)[:-1]:
        assert [change.scenario_key for change in getattr(comparison, name)] == [name]


def test_fix_items_name_each_fault_its_tools_and_the_judges_instruction():
    items = fix_items(sample_report())
    assert [
        (item.fault, item.scenario_keys, item.tools_label, [tool.name for tool in item.tools]) for item in items
    ] == [
        ("run_error", ["room"], None, []),
        ("tool_error", ["fines"], "Failing tools", ["get_fines"]),
        ("missing_capability", ["room"], "Suggested tools", ["book_room"]),
        ("expected_tool_not_called", ["renew"], "Expected tools", ["renew_loan"]),
        (None, ["room"], None, []),
    ]
    assert items[1].tools[0].note == "No such member."
    assert "no tool supplied" in items[3].note
    assert (items[4].kind, items[4].models) == ("instruction", ["claude-haiku-4-5"])
    assert items[4].quote.startswith("When you cannot")


@pytest.mark.parametrize(
    ("unavailable", "label", "tools", "advice"),
    [
        (["move", "mail"], "Missing tools", ["move", "mail"], "About move"),
        (["mail"], "Expected tools", ["find", "move", "mail"], "About find"),
    ],
)
def test_a_fix_items_advice_is_about_the_tools_that_it_lists(unavailable, label, tools, advice):
    def uncalled(key, expected, unavailable=()):
        fault, evidence = "expected_tool_not_called", {"expected": expected, "unavailable": [*unavailable]}
        diagnosis = {"fault": fault, "summary": "", "recommendation": f"About {expected[0]}", "evidence": evidence}
        return result(key, "failed", fault=fault, diagnosis=diagnosis)

    failed = [uncalled("a", ["find"]), uncalled("b", ["find"]), uncalled("c", ["move", "mail"], unavailable)]
    [item] = fix_items(build_report(failed))
    assert (item.tools_label, [tool.name for tool in item.tools], item.recommendation) == (label, tools, advice)
    assert ("In 2 other results the agent had find" in (item.note or "")) == (label == "Missing tools")


def test_the_commonest_fault_comes_first_with_its_commonest_advice():
    failed = [result(key, "failed", recommendation=advice) for key, advice in zip("abc", "xyy", strict=True)]
    overruled = result("e", fault="run_error")
    report = build_report([result("d", "errored"), overruled, *failed])
    assert [(each.fault, each.count) for each in report.recommendations] == [("missing_content", 3), ("run_error", 1)]
    assert report.recommendations[0].recommendation == "y"
