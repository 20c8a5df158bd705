from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pilothouse.runs.models import SEVERAL
from pilothouse.traces.schemas import Name

KeptKind = Literal["scenario", "evaluation", "fix", "conversation", "reported_conversation", "trace", "audit"]


class EndUser(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: Name = Field(description="The id that traces report, or that of the actor of runs. Letter case counts")

    @field_validator("user")
    @classmethod
    def _is_one_user(cls, user: str) -> str:
        if user == SEVERAL:  # It would take the recordings of every shared conversation.
            raise ValueError("this is no user's id")
        return user


class Counts(BaseModel):
    traces: int
    judge_traces: int = Field(description="A judge's calls that quoted them")
    scores: int
    runs: int
    conversations: int
    recordings: int
    memories: int
    sampled_results: int


class KeptRecord(BaseModel):
    """It may hold the user's words, and is someone else's work too."""

    kind: KeptKind
    name: str
    reason: str
    path: str = Field(description="Its page, from the console's mount")


class ErasurePreview(BaseModel):
    counts: Counts
    kept: list[KeptRecord]


class ErasureRow(ErasurePreview):
    id: str
    status: Literal["deleting", "overwriting", "done"]
    files_rewritten: bool | None = Field(
        description="False if the database was too large to rewrite while serving. `pilothouse data compact` does it"
    )
    requested_by: str | None
    created_at: datetime
    finished_at: datetime | None


class ErasureReply(BaseModel):
    erasure: ErasureRow


class ErasureList(BaseModel):
    erasures: list[ErasureRow]
