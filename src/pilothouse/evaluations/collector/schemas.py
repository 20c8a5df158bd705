"""What the collector takes. The summaries in a report are not read, as they are worked out again."""

import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from pilothouse.scoring.report import MOST_PUBLISHED_RESULTS, Release, Report, Verdict
from pilothouse.scoring.results import COUNTS, Candidate, JudgeUsage, Metered, ModelUsage, Result
from pilothouse.scoring.scenarios import LARGEST_TEXT, LONGEST_KEY, MOST_SCENARIOS, Criterion, Scenario, Shape

MOST_JUDGE_TRACES = 100
LARGEST_NUMBER = 10**12
# Of a report's metadata: these tell apart the evaluations of one suite.
QUALIFIERS = ("scope", "environment", "role")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def _one_line(text: str) -> str:
    if _CONTROL.search(text) or not text.strip():
        raise ValueError("It must not be blank, or hold a control character")
    return text


def _fits(text: str) -> str:
    if len(text.encode()) > LARGEST_TEXT:
        raise ValueError(f"It is larger than {LARGEST_TEXT:,} bytes")
    return text


Label = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_KEY), AfterValidator(_one_line)]
Group = Annotated[str, StringConstraints(max_length=LONGEST_KEY)]
Prose = Annotated[str, AfterValidator(_fits)]
Score = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
Amount = Annotated[float, Field(ge=0, le=LARGEST_NUMBER)]


def _plausible(used: Metered) -> Metered:
    if not all(0 <= (getattr(used, name) or 0) <= LARGEST_NUMBER for name in (*COUNTS, "cost")):
        raise ValueError(f"Its counts and its cost run from 0 to {LARGEST_NUMBER:,}")
    if used.cached_tokens + used.cache_write_tokens > used.input_tokens:
        raise ValueError("Its input_tokens must include the cached ones")
    return used


SentUsage = Annotated[JudgeUsage, AfterValidator(_plausible)]


class SentResult(Result):
    scenario_key: Label
    group: Group | None = None
    prompt: Prose | None = None
    label: Label
    provider: Label
    model: Label
    trial: Annotated[int, Field(ge=1, le=MOST_PUBLISHED_RESULTS)] = 1
    score: Score | None = None
    scores: dict[Label, Score | None] = Field(default_factory=dict)
    duration_ms: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Amount | None = None
    usage: tuple[Annotated[ModelUsage, AfterValidator(_plausible)], ...] = ()
    judge_usage: SentUsage | None = None
    trace_id: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _filled_in(cls, sent: Any) -> Any:
        """A null is as good as a key left out, and a diagnosis need not repeat what its result says."""
        if not isinstance(sent, dict):
            return sent
        sent = _less_nulls(sent)
        if isinstance(metadata := sent.get("metadata"), dict):
            sent.setdefault("trace_id", metadata.get("trace_id") or None)
        if isinstance(calls := sent.get("tool_calls"), list):
            sent["tool_calls"] = [_less_nulls(call) if isinstance(call, dict) else call for call in calls]
        if isinstance(diagnosis := sent.pop("diagnosis", {}), dict) and not diagnosis:
            return sent
        if isinstance(diagnosis, dict):
            usual = {"fault": sent.get("fault"), "summary": "", "recommendation": sent.get("recommendation", "")}
            diagnosis = usual | _less_nulls(diagnosis)
            sent.setdefault("fault", diagnosis["fault"])
        return sent | {"diagnosis": diagnosis}

    @field_validator("metadata")
    @classmethod
    def _few_judge_traces(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        ids = metadata.get("judge_trace_ids") or []
        if not isinstance(ids, list) or len(ids) > MOST_JUDGE_TRACES or not all(isinstance(id, str) for id in ids):
            raise ValueError(f"judge_trace_ids is a list of at most {MOST_JUDGE_TRACES} ids")
        return metadata


class SentScenario(Scenario):
    key: Label
    group: Group | None = None
    prompt: Prose
    notes: Prose | None = None


class SentRelease(Release):
    digest: Label
    revision: Label | None = None


class SentModel(Shape):
    provider: str | None = None
    model: str | None = None


class SentReport(Shape):
    models: Annotated[dict[Label, SentModel], Field(min_length=1, max_length=50)]
    results: Annotated[list[SentResult], Field(min_length=1, max_length=MOST_PUBLISHED_RESULTS)]
    # As a mapping, they are each criterion's figures, which are worked out again.
    criteria: Annotated[list[Criterion], Field(max_length=50)] | dict[str, Any] | None = None
    scenarios: Annotated[list[SentScenario], Field(max_length=MOST_SCENARIOS)] | None = None
    verdict: Verdict | None = None
    judge: Label | None = None
    judge_usage: SentUsage | None = None
    release: SentRelease | None = None
    metadata: dict[str, Any] | None = None

    @property
    def candidates(self) -> list[Candidate]:
        """The listed models that have results."""
        by_label = {result.label: result for result in self.results}
        used = (by_label[label] for label in self.models if label in by_label)
        return [Candidate(label=each.label, provider=each.provider, model=each.model) for each in used]

    @property
    def qualifiers(self) -> dict[str, str]:
        return {name: str(value) for name in QUALIFIERS if (value := (self.metadata or {}).get(name)) not in (None, "")}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named = {(result.label, result.provider, result.model) for result in self.results}
        for label, provider, model in sorted(named):
            if (listed := self.models.get(label)) is None:
                raise ValueError(f"A result has the label {label}, which is not in models")
            if (listed.provider or provider, listed.model or model) != (provider, model):
                raise ValueError(f"The results of {label} name another provider or model than models does")
        if not len(named) == len({each[0] for each in named}) == len({each[1:] for each in named}):
            raise ValueError("Each label must stand for one provider and model, and each of those have one label")
        [((key, label, _), count)] = Counter((r.scenario_key, r.label, r.trial) for r in self.results).most_common(1)
        if count > 1:
            raise ValueError(f"{key} has {count} results on {label}. Give each further trial its own `trial` number")
        if self.verdict and self.verdict.winner not in self.models:
            raise ValueError("The verdict's winner is not in models")
        for name, value in self.qualifiers.items():
            if len(value) > LONGEST_KEY or _CONTROL.search(value):
                raise ValueError(f"metadata.{name} has at most {LONGEST_KEY} characters, and no control character")
        return self


class SentEnvelope(Shape):
    version: Literal[1]
    run_id: Label
    source: Label
    agent_name: Annotated[str, StringConstraints(min_length=2, max_length=100), AfterValidator(_one_line)]
    suite: Label
    report: SentReport


class ReportEnvelope(Shape):
    version: Literal[1] = 1
    run_id: str
    source: str
    agent_name: str
    suite: str
    report: Report


class ReportReceipt(Shape):
    # Of the run in this console.
    id: str
    evaluation_id: str
    run_id: str
    status: Literal["complete"] = "complete"
    duplicate: bool
    url: str


def _less_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
