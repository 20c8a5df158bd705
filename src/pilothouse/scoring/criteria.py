"""The criteria: their settings, and the scores that need no judge."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from pilothouse.scoring.results import PASS_MARK, Replay
from pilothouse.scoring.scenarios import LONGEST_KEY, Criterion, CriterionType, Expectations, ScoringError
from pilothouse.scoring.text import listed

MOST_CRITERIA = 50
LONGEST_SETTING = 10_000
TASK_COMPLETION = "task_completion"
TRACE_TYPES = ("trace_error_rate", "trace_latency")
PATTERN_TYPES = ("contains", "not_contains")
EXPECTATION_KEYS = ("expected_tools", "expected_content", "forbidden_content", "tools_succeeded")


class _Number(NamedTuple):
    default: float
    least: float = 1
    most: float = 1e9


_WINDOW = _Number(168, most=720)
# None stands for text.
_SETTINGS: dict[CriterionType, dict[str, _Number | None]] = {
    "response_present": {},
    "min_length": {"chars": _Number(40, least=0)},
    "max_latency_ms": {"ms": _Number(5000)},
    "token_budget": {"output_tokens": _Number(1000)},
    "contains": {"pattern": None},
    "not_contains": {"pattern": None},
    "llm_judge": {"prompt": None},
    "trace_error_rate": {"max_error_rate": _Number(5.0, least=0, most=100), "window_hours": _WINDOW},
    "trace_latency": {"max_avg_ms": _Number(5000), "window_hours": _WINDOW},
}

DEFAULT_CRITERIA = [
    Criterion(type="response_present"),
    Criterion(key="response_length", type="min_length", config={"chars": 40}),
    Criterion(key="latency", type="max_latency_ms", config={"ms": 5000}),
    Criterion(type="token_budget", config={"output_tokens": 1000}),
]


def checked(criteria: Iterable[Criterion | Mapping[str, Any]] | None) -> list[Criterion]:
    """With every setting filled in. None, or an empty list, gives the default criteria."""
    given = list(criteria or ()) or DEFAULT_CRITERIA
    if len(given) > MOST_CRITERIA:
        raise ScoringError(f"There are {len(given):,} criteria. Keep at most {MOST_CRITERIA}.")
    by_key: dict[str, Criterion] = {}
    for criterion in map(_filled, given):
        if by_key.setdefault(criterion.key, criterion) is not criterion:
            raise ScoringError(f"Two criteria have the key {criterion.key!r}. Give each a key of its own.")
    return list(by_key.values())


def _filled(given: Criterion | Mapping[str, Any]) -> Criterion:
    criterion = given if isinstance(given, Criterion) else _from_mapping(given)
    key, settings = criterion.key.strip() or criterion.type, _SETTINGS[criterion.type]
    if len(key) > LONGEST_KEY:
        raise ScoringError(f"The key of a criterion may have {LONGEST_KEY} characters. Shorten {key[:40]!r}.")
    if key.startswith("_") or key in EXPECTATION_KEYS or (key == TASK_COMPLETION and criterion.type != "llm_judge"):
        raise ScoringError(f"The key {key!r} is kept for a score of Pilothouse's own. Give the criterion another.")
    if unknown := sorted(criterion.config.keys() - settings.keys()):
        takes = listed(list(settings)) or "no settings"
        raise ScoringError(f"The criterion {key!r} has no setting {unknown[0]!r}. {criterion.type} takes {takes}.")
    config = {
        name: _number(criterion, name, number) if number else _text(criterion, name)
        for name, number in settings.items()
    }
    return Criterion(key=key, type=criterion.type, config=config)


def _from_mapping(given: Any) -> Criterion:
    if not isinstance(given, Mapping) or not isinstance(given.get("config") or {}, Mapping):
        raise ScoringError("Write a criterion like {key: short, type: token_budget, config: {output_tokens: 200}}.")
    if not isinstance(kind := given.get("type"), str) or kind not in _SETTINGS:
        raise ScoringError(f"{kind!r} is no type of criterion. Choose from {', '.join(_SETTINGS)}.")
    if unknown := sorted(map(str, given.keys() - Criterion.model_fields.keys())):
        raise ScoringError(f"A criterion has a key, a type and a config. Put {unknown[0]!r} under config.")
    config = {str(name): value for name, value in (given.get("config") or {}).items()}
    return Criterion.model_validate({"type": kind, "key": str(given.get("key") or ""), "config": config})


def _number(criterion: Criterion, name: str, allowed: _Number) -> float:
    value = criterion.config.get(name)
    if value in (None, ""):
        return allowed.default
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not allowed.least <= number <= allowed.most:
        span = f"from {allowed.least:,.0f} to {allowed.most:,.0f}"
        raise ScoringError(f"In the criterion {criterion.key!r}, {name} must be a number {span}, not {value!r}.")
    return int(number) if number.is_integer() else number


def _text(criterion: Criterion, name: str) -> str:
    value = criterion.config.get(name)
    if name == "prompt" and not str(value or "").strip():
        return question_of(criterion)
    if not isinstance(value, str | int) or not str(value).strip() or len(str(value)) > LONGEST_SETTING:
        what = f"text of 1 to {LONGEST_SETTING:,} characters"
        raise ScoringError(f"The criterion {criterion.key!r} needs a {name} in its config: {what}.")
    return str(value)


def question_of(criterion: Criterion) -> str:
    """What the judge is asked."""
    if prompt := str(criterion.config.get("prompt") or "").strip():
        return prompt
    return "Overall quality" if criterion.key == "llm_judge" else criterion.key.replace("_", " ").capitalize()


def setting(criterion: Criterion, name: str) -> float:
    allowed = _SETTINGS[criterion.type][name]
    assert allowed
    return float(criterion.config.get(name, allowed.default))


def rule_score(criterion: Criterion, replay: Replay, found: Collection[str]) -> float:
    """Of an answer that is not blank. `found` holds the patterns that are in it."""
    match criterion.type:
        case "min_length":
            return _within(setting(criterion, "chars"), len(replay.answer.strip()))
        case "max_latency_ms":
            return _within(replay.duration_ms or 0, setting(criterion, "ms"))
        case "token_budget":
            return _within(replay.output_tokens or 0, setting(criterion, "output_tokens"))
        case "contains":
            return float(criterion.config["pattern"] in found)
        case "not_contains":
            return float(criterion.config["pattern"] not in found)
    return 1.0


def expectation_scores(expected: Expectations, replay: Replay, found: Collection[str]) -> dict[str, float]:
    scores = {}
    as_expected = not expected.tools or any(call.name in expected.tools for call in replay.tool_calls)
    if expected.tools:
        scores["expected_tools"] = float(as_expected)
    if expected.contains:
        scores["expected_content"] = round(sum(each in found for each in expected.contains) / len(expected.contains), 3)
    if expected.not_contains:
        scores["forbidden_content"] = float(not any(each in found for each in expected.not_contains))
    if replay.tool_calls and as_expected:
        scores["tools_succeeded"] = float(not any(call.error for call in replay.tool_calls))
    return scores


def trace_score(
    criterion: Criterion, *, traces: int, errors: int, mean_ms: float | None, threshold: float = PASS_MARK
) -> dict[str, Any]:
    """A `trace_` criterion's entry in a run's scores, from the agent's traces of the last `window_hours`."""
    hours = setting(criterion, "window_hours")
    if not traces or (criterion.type == "trace_latency" and mean_ms is None):
        return {"skipped": True, "reason": f"The agent has no traces in the last {hours:g} hours."}
    if criterion.type == "trace_error_rate":
        observed, limit = 100 * errors / traces, setting(criterion, "max_error_rate")
    else:
        observed, limit = mean_ms or 0, setting(criterion, "max_avg_ms")
    score = _within(observed, limit)
    figures = {"traces": traces, "window_hours": hours, "observed": round(observed, 2), "limit": limit}
    return {"score": score, "min": score, "max": score, "passed": int(score >= threshold), "total": 1} | figures


def _within(actual: float, budget: float) -> float:
    return 1.0 if actual <= budget else round(budget / actual, 3)
