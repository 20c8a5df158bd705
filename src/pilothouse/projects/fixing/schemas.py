from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from pilothouse.core.text import Text
from pilothouse.evaluations.run_schemas import EvaluationRunSummary, Keys, ModelNames
from pilothouse.sandboxes.code.schemas import CodeSessionRow, NewCodeSession, Prompt, RunnerState
from pilothouse.sandboxes.schemas import BackendFacts, OptionalRef, RepositoryName, SandboxRow
from pilothouse.scoring.comparison import Outcome
from pilothouse.scoring.report import Change, FixItem
from pilothouse.scoring.results import Fault

FixStatus = Literal["implementing", "awaiting_review", "verifying", "verified", "running_suite", "failed", "cancelled"]
_Id = Annotated[Text, Field(max_length=100)]


class LinkedRepository(BaseModel):
    repository: RepositoryName = Field(description="`owner/name`, or a folder's absolute path on a local console.")
    ref: OptionalRef = Field(None, description="What a new sandbox checks out. By default, the default branch.")


class Link(LinkedRepository):
    project_id: str | None = Field(None, description="Set where the repository is that of the evaluation's project.")


class LinkReply(BaseModel):
    link: Link | None


class NamedItem(BaseModel):
    """One of a run's `fix_items`. It only says which: the brief is built from the run."""

    kind: Literal["fault", "instruction"] = "fault"
    fault: Fault | None = None
    quote: Text | None = None
    scenario_keys: Keys = []
    models: ModelNames = []


class NewSession(NewCodeSession):
    """A prompt, or a fix item for the console to write one from."""

    prompt: Prompt | None = None  # type: ignore[assignment]
    evaluation_run_id: _Id | None = None
    fix_item: NamedItem | Annotated[int, Field(ge=0)] | None = Field(
        None, description="One of the run's `fix_items`, or its place among them."
    )
    previous_code_session_id: _Id | None = Field(None, description="An earlier attempt, to try its fix again.")

    @property
    def is_fix(self) -> bool:
        return bool(self.evaluation_run_id or self.previous_code_session_id) or self.fix_item is not None

    @model_validator(mode="after")
    def _asks_for_one_thing(self) -> Self:
        if not self.is_fix and self.prompt is None:
            raise ValueError("Give a prompt, or an evaluation_run_id and a fix_item.")
        if self.is_fix and not self.previous_code_session_id and None in (self.evaluation_run_id, self.fix_item):
            raise ValueError("Give both an evaluation_run_id and a fix_item.")
        return self


class Verification(BaseModel):
    diff_seen: bool = Field(False, description="A person has read the session's diff.")
    full_suite: bool = Field(False, description="Run every enabled scenario on a fix that is verified.")


class ComparedResult(Change):
    outcome: Outcome


class Proof(BaseModel):
    """A run on the changed checkout, against the one that found the fault. It counts each scenario on each model."""

    run: EvaluationRunSummary
    passed: int
    total: int
    fixed: int
    regressed: int
    still_failing: int
    # The worst first, and at most 200.
    rows: list[ComparedResult]


class FixRow(BaseModel):
    code_session: CodeSessionRow
    sandbox: SandboxRow
    fix_item: FixItem
    previous_code_session_id: str | None
    status: FixStatus
    error_message: str | None
    # Its session succeeded, and left changes.
    can_verify: bool
    # A later session has worked in the checkout, so this one no longer speaks for it.
    outdated: bool
    verification: Proof | None
    full_suite: Proof | None
    created_at: datetime


class FixReply(BaseModel):
    fix: FixRow


class SandboxForFix(SandboxRow):
    runners: list[RunnerState]


class FixList(BaseModel):
    link: Link | None
    # Those of the repository that are booting or ready. With no link, those of any.
    sandboxes: list[SandboxForFix]
    backend: BackendFacts
    # Why no fix can start from this run. None if one can.
    unavailable_because: str | None
    # Newest first.
    fixes: list[FixRow]
