from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pilothouse.core.text import Text
from pilothouse.evaluations.schemas import Merged
from pilothouse.scoring.scenarios import Expectations, Shape

MOST_CANDIDATES = 200

Status = Literal["pending", "running", "review", "closed", "failed"]
StopReason = Literal["finished", "budget_minutes", "budget_steps", "budget_cost", "budget_context", "stopped"]
Verdict = Literal["answerable", "needs_tool", "unverified"]
State = Literal["proposed", "accepted", "rejected"]
Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given or [])]
Id = Annotated[Text, Field(max_length=200)]
CandidateIds = Annotated[list[int], Field(min_length=1, max_length=MOST_CANDIDATES)]
Milliseconds = Annotated[int, Field(ge=0, le=2**53)]

_DECIDED_HERE = ("id", "verdict", "missing_tools", "scenario_key")


class RecordingRange(BaseModel):
    """From the recording's start."""

    from_ms: Milliseconds
    to_ms: Milliseconds


class GivenProvenance(BaseModel):
    urls: Texts = []
    steps: Texts = []
    screenshots: Texts = []
    recording_id: str | None = None
    range: RecordingRange | None = None


class CandidateEdit(BaseModel):
    """What is left out stays as it is."""

    # A misspelt expectation would let every answer pass.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    prompt: str | None = None
    group: str | None = None
    rubric: str | None = Field(None, description="What a good answer does. The judge grades against it")
    tools: Texts = Field([], description="A good answer calls at least one of these")
    contains: Texts = []
    not_contains: Texts = []

    @model_validator(mode="before")
    @classmethod
    def _take_the_stored_names(cls, given: Any) -> Any:
        """A candidate as the API answers it can be sent back."""
        if not isinstance(given, dict):
            return given
        fields = {name: value for name, value in given.items() if name not in _DECIDED_HERE}
        if "state" not in cls.model_fields:
            fields.pop("state", None)
        if "notes" in fields:
            fields.setdefault("rubric", fields.pop("notes"))
        if isinstance(fields.get("expectations"), dict):
            fields = fields.pop("expectations") | fields
        return fields


class NewCandidate(CandidateEdit):
    prompt: str = Field(description="What a user of the app would ask its agent")
    provenance: GivenProvenance | None = Field(None, description="How it was found. The judge never sees this")


class CandidateChanges(CandidateEdit):
    state: Literal["proposed", "rejected"] | None = None


class CandidateDecision(BaseModel):
    candidate_ids: CandidateIds
    state: Literal["proposed", "rejected"]


class Submission(BaseModel):
    """Give one of the three ids."""

    project_id: Id | None = None
    evaluation_id: Id | None = None
    exploration_id: Id | None = Field(None, description="An earlier submission to add them to")
    candidates: list[NewCandidate] = Field(min_length=1, max_length=MOST_CANDIDATES)


class Acceptance(BaseModel):
    candidate_ids: CandidateIds
    edits: dict[int, CandidateEdit] = Field({}, max_length=MOST_CANDIDATES)


class ExplorationQuery(BaseModel):
    project_id: Id | None = None
    evaluation_id: Id | None = None
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(50, ge=1, le=200)


class Provenance(GivenProvenance):
    model_config = Shape.model_config


class CandidateRow(BaseModel):
    id: int
    prompt: str
    group: str | None
    notes: str | None
    expectations: Expectations
    verdict: Verdict
    missing_tools: list[str]
    state: State
    scenario_key: str | None
    provenance: Provenance


class Meter(Shape):
    minutes: float | None = None
    steps: int | None = None
    cost: float | None = None


class CandidateCounts(Shape):
    total: int = 0
    proposed: int = 0
    accepted: int = 0
    rejected: int = 0


class ExplorationRow(Shape):
    model_config = ConfigDict(from_attributes=True)

    id: str
    project_id: str | None
    evaluation_id: str | None
    source: Literal["explorer", "external"]
    status: Status
    budget: Meter
    usage: Meter
    stop_reason: StopReason | None
    summary: str | None
    error_message: str | None
    sandbox_id: str | None
    run_id: str | None
    recording_id: str | None
    actor_name: str | None
    counts: CandidateCounts = CandidateCounts()
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class ExplorationList(BaseModel):
    explorations: list[ExplorationRow]
    total: int


class ExplorationReply(BaseModel):
    exploration: ExplorationRow


class CandidateReply(ExplorationReply):
    candidate: CandidateRow


class CandidatesReply(ExplorationReply):
    candidates: list[CandidateRow]


class SubmittedCandidates(CandidatesReply):
    """`candidates` are those of this call."""

    review_url: str


class ExploredProject(BaseModel):
    id: str
    name: str


class ReceivingEvaluation(BaseModel):
    id: str
    name: str
    agent_id: str
    enabled_scenario_count: int
    model_count: int
    trials: int


class ExplorationReview(CandidatesReply):
    project: ExploredProject | None
    # None until a project's first accept makes it.
    evaluation: ReceivingEvaluation | None
    preselect_limit: int | None
    preselected_ids: list[int]
    runs_remaining: int | None
    # What each candidate's range counts from.
    recording_started_at: datetime | None


class AcceptedCandidates(ExplorationReview):
    scenario_keys: list[str]
    merged: Merged
