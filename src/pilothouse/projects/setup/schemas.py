from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from pilothouse.runs.schemas import RunStatus, RunSummary


class SetupRun(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    agent_id: str
    status: RunStatus
    output: str | None
    error_message: str | None
    created_at: datetime


class SetupSummary(BaseModel):
    available: bool
    reason: str | None = Field(description="Why no run can start")
    auto: bool = Field(description="Whether a failed boot starts a run")
    automatic_runs: int = Field(description="Since a boot last succeeded")
    skipped_because: str | None = Field(description="Why the last failed boot started none")
    run: SetupRun | None = Field(description="The last one")


class SetupChange(BaseModel):
    auto: bool


class SetupReply(BaseModel):
    setup: SetupSummary


class StartedSetup(SetupReply):
    run: RunSummary
