"""The one fault behind a result that did not pass: its evidence, and what to do about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pilothouse.scoring.criteria import TASK_COMPLETION
from pilothouse.scoring.formats.display import percent
from pilothouse.scoring.phrases import claim_in, refusal_in
from pilothouse.scoring.results import Diagnosis, Replay
from pilothouse.scoring.run_errors import advice_for
from pilothouse.scoring.scenarios import Criterion, Scenario
from pilothouse.scoring.statistics import mean
from pilothouse.scoring.text import clipped, listed, one_line

LONGEST_EVIDENCE = 1000
_FOR_WEAKEST = {
    "min_length": "Ask for fuller answers in the instructions, or lower the length if short ones are right.",
    "max_latency_ms": "Look in the trace for the slow step, or choose a faster model.",
    "token_budget": "Ask for shorter answers in the instructions, or raise the budget.",
    "contains": "Say in the instructions what every answer must include.",
    "not_contains": "Say in the instructions what an answer must leave out.",
}
_FOR_JUDGED = "Read the judge's reason beside the answer, and say in the instructions what a good answer does."


@dataclass(slots=True)
class Case:
    """All that is known of a replay once it is scored."""

    scenario: Scenario
    replay: Replay
    criteria: Sequence[Criterion]
    scores: Mapping[str, float | None]
    # The keys of the scores that are the judge's to give.
    judged: Collection[str]
    # The patterns that are in the answer.
    found: Collection[str]
    threshold: float
    instructions: str | None

    def falls_short(self, keys: Collection[str]) -> bool:
        """Even with full marks where the judge gave none, so that its failure is never held against the agent."""
        best = mean([1.0 if (score := self.scores[key]) is None else score for key in keys], 3)
        return best is not None and best < self.threshold

    def called(self) -> list[str]:
        return list(dict.fromkeys(call.name for call in self.replay.tool_calls))

    def ungrounded_claim(self) -> str | None:
        if self.replay.tool_calls:
            return None
        scenario = self.scenario
        said = (scenario.prompt, *(turn.content for turn in scenario.history), *scenario.follow_ups, *scenario.answers)
        return claim_in(self.replay.answer, (*said, self.instructions or ""))


def diagnose_replay(case: Case) -> Diagnosis | None:
    return (
        _run_error(case)
        or _tool_error(case)
        or _missing_capability(case)
        or _expected_tool_not_called(case)
        or _ungrounded_answer(case)
        or _forbidden_content(case)
        or _missing_content(case)
        or (_low_quality(case) if case.falls_short(case.scores) or case.falls_short(case.judged) else None)
    )


def diagnose_sample(case: Case) -> Diagnosis | None:
    """A recorded generation has no expectations, and is held to each criterion on its own."""
    return _run_error(case) or (_low_quality(case) if any(case.falls_short([key]) for key in case.scores) else None)


def _run_error(case: Case) -> Diagnosis | None:
    replay = case.replay
    if replay.error is not None:
        return Diagnosis(
            fault="run_error",
            summary=f"The run failed: {one_line(replay.error, 300) or 'it gave no reason.'}",
            recommendation=advice_for(replay.error, replay.metadata.get("error_code")),
            evidence={"error": clipped(replay.error, LONGEST_EVIDENCE)},
        )
    if replay.answer.strip():
        return None
    return Diagnosis(
        fault="run_error",
        summary="The model returned nothing.",
        recommendation="Check that the token limit leaves room for an answer after any reasoning, and tell the agent "
        "to reply in words once its tools have run.",
        evidence={"error": "The answer is blank."},
    )


def _tool_error(case: Case) -> Diagnosis | None:
    failed = [call for call in case.replay.tool_calls if call.error]
    if not failed:
        return None
    tools, detail = list(dict.fromkeys(call.name for call in failed)), failed[0].detail
    return Diagnosis(
        fault="tool_error",
        summary=f"{listed(tools)} returned an error" + (f": {one_line(detail, 300)}" if detail else "."),
        recommendation=f"Fix {listed(tools)}. If the arguments were at fault, describe the parameters so that the "
        "model can get them right.",
        evidence={
            "tools": tools,
            "detail": detail and clipped(detail, LONGEST_EVIDENCE),
            "arguments": failed[0].arguments,
        },
    )


def _missing_capability(case: Case) -> Diagnosis | None:
    replay = case.replay
    if (replay.tool_calls and not case.falls_short(case.scores)) or not (refusal := refusal_in(replay.answer)):
        return None
    expected, unavailable = case.scenario.expectations.tools, _unavailable(case)
    if unavailable:
        advice = f"Give the agent {listed(unavailable, 'or')}, which the scenario expects and the agent does not have."
    elif expected:
        advice = (
            f"Check that the agent has {listed(expected, 'or')}, and say in the tool's description or in the "
            "instructions that it covers this task."
        )
    else:
        advice = "Add a tool that covers this task. If one already does, say so in its description or the instructions."
    return Diagnosis(
        fault="missing_capability",
        summary=f"The agent said that it cannot do this: “{refusal}”",
        recommendation=advice,
        evidence={
            "refusal": refusal,
            "tools_available": replay.tools_available,
            "tools_called": case.called(),
            "unavailable": unavailable,
        },
    )


def _expected_tool_not_called(case: Case) -> Diagnosis | None:
    if case.scores.get("expected_tools") != 0:
        return None
    expected, called, unavailable = case.scenario.expectations.tools, case.called(), _unavailable(case)
    claim = case.ungrounded_claim()
    summary = f"Expected a call to {listed(expected, 'or')}, but the agent called {listed(called) or 'no tool'}."
    if not (offered := [name for name in expected if name not in unavailable]):
        advice = f"Enable {listed(expected, 'or')} for the agent, which has no such tool."
    else:
        names = listed(offered, "or")
        advice = f"Sharpen the description of {names}, or say in the instructions when to call it."
        if case.replay.tools_available is None:
            advice = f"Check that the agent has {names}. If so, sharpen its description or say when to call it."
    if claim:
        summary += f" It still stated “{claim}”, which nothing supplied."
        advice += " Tell the agent to answer only from tool results."
    return Diagnosis(
        fault="expected_tool_not_called",
        summary=summary,
        recommendation=advice,
        evidence={
            "expected": expected,
            "called": called,
            "unavailable": unavailable,
            "ungrounded": claim is not None,
            "claim": claim,
        },
    )


def _ungrounded_answer(case: Case) -> Diagnosis | None:
    if not case.replay.tools_available or not (claim := case.ungrounded_claim()):
        return None
    return Diagnosis(
        fault="ungrounded_answer",
        summary=f"The agent called no tool, yet stated “{claim}”.",
        recommendation="Tell the agent to answer only from tool results, and to say so when it has none. If no tool "
        "returns this data, add one.",
        evidence={"claim": claim, "tools_available": case.replay.tools_available},
    )


def _forbidden_content(case: Case) -> Diagnosis | None:
    if case.scores.get("forbidden_content") != 0:
        return None
    matched = [pattern for pattern in case.scenario.expectations.not_contains if pattern in case.found]
    return Diagnosis(
        fault="forbidden_content",
        summary=f"The answer contains {_quoted(matched)}, which the scenario forbids.",
        recommendation=f"Tell the agent to leave out {_quoted(matched)}. If it comes from a tool, take it out there.",
        evidence={"matched": matched},
    )


def _missing_content(case: Case) -> Diagnosis | None:
    missing = [pattern for pattern in case.scenario.expectations.contains if pattern not in case.found]
    if not missing:
        return None
    return Diagnosis(
        fault="missing_content",
        summary=f"The answer lacks {_quoted(missing)}.",
        recommendation=f"Check that a tool's result holds {_quoted(missing)}, and say in the instructions what such "
        "an answer must include.",
        evidence={"missing": missing},
    )


def _low_quality(case: Case) -> Diagnosis:
    score, weakest = min((score, key) for key, score in case.scores.items() if score is not None)
    kind = next((criterion.type for criterion in case.criteria if criterion.key == weakest), TASK_COMPLETION)
    return Diagnosis(
        fault="low_quality",
        summary=f"The answer is under the pass mark of {percent(case.threshold)}: {weakest} scored {percent(score)}.",
        recommendation=f"The weakest criterion is {weakest}. {_FOR_WEAKEST.get(kind, _FOR_JUDGED)}",
        evidence={"scores": dict(case.scores), "weakest": weakest},
    )


def _unavailable(case: Case) -> list[str]:
    available = case.replay.tools_available
    return [] if available is None else [name for name in case.scenario.expectations.tools if name not in available]


def _quoted(patterns: Sequence[str]) -> str:
    return listed([f"“{clipped(pattern, 100)}”" for pattern in patterns])
