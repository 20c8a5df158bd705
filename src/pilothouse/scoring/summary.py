"""From results to a report. The order in which they landed never shows."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pilothouse.scoring.comparison import paired_test
from pilothouse.scoring.criteria import TASK_COMPLETION
from pilothouse.scoring.formats.display import chance, money, passes, percent
from pilothouse.scoring.report import ModelSummary, Recommendation, Report, Verdict
from pilothouse.scoring.results import PASS_MARK, Candidate, Fault, Result, SuggestedTool, total_usage
from pilothouse.scoring.scenarios import Criterion, Scenario
from pilothouse.scoring.statistics import SIGNIFICANCE, mean, pass_interval, percentile, total
from pilothouse.scoring.text import natural_order
from pilothouse.scoring.trials import Trials, by_model, fault_counts, is_flaky


def build_report(
    results: Iterable[Result],
    *,
    candidates: Sequence[Candidate] = (),
    criteria: Sequence[Criterion] = (),
    scenarios: Sequence[Scenario] = (),
    judge: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Report:
    """Results come out in the order of `scenarios` and `candidates`, and else by key and label."""
    given = list(results)
    keys = _places((each.key for each in scenarios), {result.scenario_key for result in given})
    labels = _places((each.label for each in candidates), {result.label for result in given})
    ordered = sorted(given, key=lambda result: (keys[result.scenario_key], labels[result.label], result.trial))
    trials = by_model(ordered)
    named: dict[str, Candidate | Result] = {result.label: result for result in ordered}
    named |= {candidate.label: candidate for candidate in candidates}
    models = {label: _summary(named[label], trials.get(label, {})) for label in labels}
    return Report(
        models=models,
        criteria=list(criteria),
        recommendations=[recommendation_for(*each, models) for each in failures_by_fault(ordered).items()],
        verdict=_verdict(models, trials),
        judge=judge,
        metadata=dict(metadata or {}),
        results=ordered,
        scenarios=list(scenarios),
        judge_usage=total_usage([result.judge_usage for result in ordered]),
    )


def _places(first: Iterable[str], rest: set[str]) -> dict[str, int]:
    known = dict.fromkeys(first)
    return {name: place for place, name in enumerate([*known, *sorted(rest - known.keys(), key=natural_order)])}


def _summary(candidate: Candidate | Result, scenarios: Trials) -> ModelSummary:
    results = [result for trials in scenarios.values() for result in trials]
    outcomes = [[result.status for result in trials] for trials in scenarios.values()]
    statuses = Counter(result.status for result in results)
    durations = sorted(result.duration_ms for result in results if result.duration_ms is not None)
    sources = Counter(result.cost_source or "reported" for result in results if result.cost is not None)
    judged = total_usage([result.judge_usage for result in results])
    faults = fault_counts(result.fault for result in results if result.fault and result.status != "passed")
    return ModelSummary(
        provider=candidate.provider,
        model=candidate.model,
        scenarios=len(scenarios),
        results=len(results),
        passed=statuses["passed"],
        errored=statuses["errored"],
        unscored=statuses["unscored"],
        flaky=sum(map(is_flaky, outcomes)),
        pass_rate=round(100 * statuses["passed"] / len(results), 1) if results else 0,
        interval=pass_interval([(each.count("passed"), len(each)) for each in outcomes]),
        avg_score=mean([result.score for result in results], 3),
        avg_task_completion=mean([result.scores.get(TASK_COMPLETION) for result in results], 3),
        avg_duration_ms=mean(durations, 1),
        p50_ms=percentile(durations, 50),
        p95_ms=percentile(durations, 95),
        input_tokens=sum(result.input_tokens or 0 for result in results),
        output_tokens=sum(result.output_tokens or 0 for result in results),
        cost=total([result.cost for result in results]),
        faults={str(fault): count for fault, count in faults.items()},
        priced=sources.total(),
        reported=sources["reported"],
        estimated=sources["estimated"],
        judge_cost=judged.cost if judged else None,
        judge_calls=judged.calls if judged else 0,
    )


def failures_by_fault(results: Iterable[Result]) -> dict[Fault, list[Result]]:
    """The commonest fault first. A result that a person has passed has none."""
    failures: dict[Fault, list[Result]] = defaultdict(list)
    for result in results:
        if result.fault and result.status != "passed":
            failures[result.fault].append(result)
    return {fault: failures[fault] for fault in fault_counts(f for f, each in failures.items() for _ in each)}


def names_in_evidence(failures: Iterable[Result], key: str) -> list[str]:
    """The names under a key, each once. A published report may have anything there."""
    lists = (result.diagnosis.evidence.get(key) for result in failures if result.diagnosis)
    return list(dict.fromkeys(str(name) for names in lists if isinstance(names, list) for name in names))


def lacks_its_tools(result: Result) -> bool:
    """Whether the agent has none of the tools that would have met the scenario."""
    unavailable = names_in_evidence([result], "unavailable")
    return bool(unavailable) and {*names_in_evidence([result], "expected")} <= {*unavailable}


def recommendation_for(fault: Fault, failures: Sequence[Result], labels: Iterable[str]) -> Recommendation:
    # No change of wording makes up for a tool that is not there, so that advice comes first.
    leading = [each for each in failures if lacks_its_tools(each)] or failures
    said = Counter(each.recommendation or (each.diagnosis and each.diagnosis.recommendation) for each in leading)
    tools: dict[str, SuggestedTool] = {}
    for result in failures:
        if result.diagnosis and result.diagnosis.judge and (tool := result.diagnosis.judge.suggested_tool):
            tools.setdefault(tool.name, tool)
    failed = {result.label for result in failures}
    return Recommendation(
        fault=fault,
        count=len(failures),
        scenario_keys=list(dict.fromkeys(result.scenario_key for result in failures)),
        models=[label for label in labels if label in failed],
        recommendation=next((text for text, _ in said.most_common() if text), "Read the answers that have this fault."),
        suggested_tools=list(tools.values()),
    )


def _verdict(models: Mapping[str, ModelSummary], trials: Mapping[str, Trials]) -> Verdict | None:
    ranks = {
        label: (-each.passed / each.results, -(each.avg_score or 0), math.inf if each.cost is None else each.cost)
        for label, each in models.items()
        if each.results
    }
    if len(ranks) < 2:
        return None
    winner, second, *_ = sorted(ranks, key=ranks.__getitem__)
    best, other = models[winner], models[second]
    rationale = f"{winner} passed {passes(best.passed, best.results)}"
    if ranks[winner][0] != ranks[second][0]:
        rationale += f", against {passes(other.passed, other.results)} for {second}."
        if test := paired_test(trials[second], trials[winner]):
            clear = test.p_value < SIGNIFICANCE and test.conclusion == "better"
            lead = "The lead is more than chance" if clear else "Chance could explain a lead of this size"
            rationale += f" {lead} ({chance(test.p_value)})."
    elif ranks[winner][1] != ranks[second][1]:
        scores = f"{percent(best.avg_score)} against {percent(other.avg_score)}"
        rationale += f", as did {second}, and has the higher mean score: {scores}."
    elif other.cost is None and best.cost is not None:
        rationale += f" and ties with {second}, whose cost is not known."
    elif ranks[winner][2] != ranks[second][2]:
        costs = f"{money(best.cost, best.estimated > 0)} against {money(other.cost, other.estimated > 0)}"
        rationale += f" with the same mean score as {second}, and cost less: {costs}."
    else:
        rationale += f" and ties with {second} on score and cost. It is named because it is listed first."
    return Verdict(winner=winner, rationale=rationale)


def criterion_scores(
    results: Sequence[Result], *, threshold: float = PASS_MARK, nested: bool | None = None
) -> dict[str, Any]:
    """By criterion, and then by model if `nested`, which it is by default when there are several."""
    scores: dict[str, dict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    if nested is None:
        nested = len({result.label for result in results}) > 1
    for result in results:
        for key, score in result.scores.items():
            scores[key][result.label if nested else ""].append(score)
    figures = {key: {label: _figures(of[label], threshold) for label in sorted(of)} for key, of in scores.items()}
    return {key: figures[key] if nested else figures[key][""] for key in sorted(figures)}


def _figures(scores: Sequence[float | None], threshold: float) -> dict[str, Any]:
    known = [score for score in scores if score is not None]
    unscored = {"unscored": len(scores) - len(known)} if len(known) < len(scores) else {}
    if not known:
        return {"skipped": True, "reason": "The judge gave no usable score.", **unscored}
    passed = sum(score >= threshold for score in known)
    spread = {"score": mean(known, 3), "min": min(known), "max": max(known)}
    return {**spread, "passed": passed, "total": len(known), **unscored}
