"""From what an agent did to its result."""

import asyncio
from collections.abc import Callable, Sequence

from pilothouse.scoring.criteria import PATTERN_TYPES, TASK_COMPLETION, TRACE_TYPES, expectation_scores, rule_score
from pilothouse.scoring.diagnosis import Case, diagnose_replay, diagnose_sample
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.patterns import find_patterns
from pilothouse.scoring.results import (
    PASS_MARK,
    Candidate,
    Diagnosis,
    Grade,
    JudgeUsage,
    Replay,
    Result,
    Status,
    total_usage,
)
from pilothouse.scoring.scenarios import Criterion, Scenario
from pilothouse.scoring.statistics import mean

_TASK_COMPLETION = Criterion(
    key=TASK_COMPLETION,
    type="llm_judge",
    config={"prompt": "Does the answer complete the task that the user asked for, correctly and in full?"},
)
_NO_JUDGE = "This criterion needs a judge, and the run has none. Choose a judge model, or remove the criterion."


async def score_replay(
    scenario: Scenario,
    candidate: Candidate,
    replay: Replay,
    *,
    criteria: Sequence[Criterion],
    judge: Judge | None = None,
    threshold: float = PASS_MARK,
    trial: int = 1,
    instructions: str | None = None,
) -> Result:
    """It passes when it ran, met the scenario's expectations, and has a mean score that reaches the threshold."""
    return await _score(scenario, candidate, replay, criteria, judge, threshold, trial, instructions, diagnose_replay)


async def score_sample(
    scenario: Scenario,
    candidate: Candidate,
    replay: Replay,
    *,
    criteria: Sequence[Criterion],
    judge: Judge | None = None,
    threshold: float = PASS_MARK,
    instructions: str | None = None,
) -> Result:
    """For a recorded generation, which passes when every criterion reaches the threshold."""
    return await _score(scenario, candidate, replay, criteria, judge, threshold, 1, instructions, diagnose_sample)


async def _score(
    scenario: Scenario,
    candidate: Candidate,
    replay: Replay,
    criteria: Sequence[Criterion],
    judge: Judge | None,
    threshold: float,
    trial: int,
    instructions: str | None,
    diagnose: Callable[[Case], Diagnosis | None],
) -> Result:
    if judge and not any(criterion.type == "llm_judge" for criterion in criteria):
        criteria = [*criteria, _TASK_COMPLETION]
    expected = scenario.expectations
    patterns = [criterion.config["pattern"] for criterion in criteria if criterion.type in PATTERN_TYPES]
    matches = await find_patterns((*patterns, *expected.contains, *expected.not_contains), replay.answer)
    answered = replay.error is None and bool(replay.answer.strip())
    scores: dict[str, float | None] = {
        criterion.key: rule_score(criterion, replay, matches.found) if answered else 0.0
        for criterion in criteria
        if criterion.type not in TRACE_TYPES
    }
    if diagnose is diagnose_replay:
        scores.update(expectation_scores(expected, replay, matches.found))

    to_grade = [criterion for criterion in criteria if answered and criterion.type == "llm_judge"]
    grades = {criterion.key: Grade(problem=_NO_JUDGE) for criterion in to_grade}
    usages: list[JudgeUsage] = []
    trace_ids: list[str] = []
    if judge and to_grade:
        graded = await asyncio.gather(*(judge.grade(criterion, scenario, replay) for criterion in to_grade))
        for criterion, (grade, usage, ids) in zip(to_grade, graded, strict=True):
            grades[criterion.key] = grade
            usages.append(usage)
            trace_ids += ids
    for key, grade in grades.items():
        scores[key] = grade.score

    diagnosis = diagnose(Case(scenario, replay, criteria, scores, grades, matches.found, threshold, instructions))
    recommendation = diagnosis.recommendation if diagnosis else None
    if judge and diagnosis:
        diagnosis.judge, usage, ids = await judge.refine(diagnosis, scenario, replay, instructions)
        usages.append(usage)
        trace_ids += ids
        if diagnosis.judge and diagnosis.judge.recommendation:
            recommendation = diagnosis.judge.recommendation

    metadata = dict(replay.metadata)
    if trace_ids:
        metadata["judge_trace_ids"] = trace_ids
    if matches.slow:
        metadata["slow_patterns"] = matches.slow
    return Result(
        scenario_key=scenario.key,
        group=scenario.group,
        prompt=scenario.prompt,
        label=candidate.label,
        provider=candidate.provider,
        model=candidate.model,
        trial=trial,
        status=_status(replay, diagnosis, scores),
        score=mean(scores.values(), 3),
        scores=scores,
        grades=grades,
        answer=replay.answer,
        tool_calls=replay.tool_calls,
        duration_ms=replay.duration_ms,
        input_tokens=replay.input_tokens,
        output_tokens=replay.output_tokens,
        cost=replay.cost,
        usage=replay.usage,
        error=replay.error,
        fault=diagnosis.fault if diagnosis else None,
        recommendation=recommendation,
        diagnosis=diagnosis,
        judge_usage=total_usage(usages) if usages else None,
        trace_id=replay.trace_id,
        metadata=metadata,
    )


def _status(replay: Replay, diagnosis: Diagnosis | None, scores: dict[str, float | None]) -> Status:
    if replay.error is not None:
        return "errored"
    if diagnosis:
        return "failed"
    return "passed" if scores and None not in scores.values() else "unscored"
