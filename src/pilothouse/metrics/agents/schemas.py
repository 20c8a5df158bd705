"""What the routes that give an agent's figures take and answer."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pilothouse.agents.schemas import AgentDetail, AgentStatus, AgentSummary, VersionRow
from pilothouse.core.text import Text
from pilothouse.runs.schemas import Attachment, Intervention, PageMeta, RunStatus

CardSort = Literal["recent", "popular", "longest", "cost", "tokens"]
RunSort = Literal["recent", "longest", "cost", "tokens"]
RunSource = Literal["dashboard", "reported"]
FIRST_DAY, LAST_DAY = dt.date(1970, 1, 1), dt.date(9000, 1, 1)
Date = Annotated[dt.date, Field(ge=FIRST_DAY, le=LAST_DAY)]
FURTHEST_RUN = 10_000


class RunSources(BaseModel):
    platform: int = Field(description="Runs of this console")
    telemetry: int = Field(description="Traces that were reported to it")


class Scorecard(BaseModel):
    window_days: int
    runs: int
    run_sources: RunSources
    failed_runs: int
    success_rate: float | None = Field(description="A percentage of the runs that completed or failed")
    avg_duration_ms: float | None
    tokens: int
    cost: float | None = Field(description="Null when nothing is priced")
    eval_score: float | None = None
    eval_samples_passed: int = 0
    eval_samples_evaluated: int = 0
    eval_runs: int = 0
    eval_partial_runs: int = 0
    eval_not_counted: int = 0
    last_run_at: dt.datetime | None = Field(description="Of its newest reported trace, or its newest run in the window")


class AgentCard(AgentSummary):
    stats: Scorecard


class CardQuery(BaseModel):
    status: AgentStatus | None = None
    provider: Text | None = None
    q: Text = Field("", max_length=2_000, description="Words to find in the name, slug, description, service or model")
    sort: CardSort = "recent"


class CardsMeta(BaseModel):
    total: int
    statuses: dict[str, int] = Field(description="How many agents have each status, whatever the filters")
    sorts: list[CardSort]
    sort: CardSort
    providers: list[str]
    preset_types: list[str]
    instruction_sets: list[str]
    available_tools: list[str]


class AgentCards(BaseModel):
    agents: list[AgentCard]
    meta: CardsMeta


class AgentRun(BaseModel):
    """A run of this console has every field of a run's summary. A reported one has those that a trace gives."""

    id: str = Field(description="`trace-` and the trace's id for a reported run")
    source: RunSource
    status: RunStatus
    trace_id: str
    input_preview: str | None
    output_preview: str | None
    duration_ms: float | None
    tokens: int
    cost: float | None
    provider: str | None
    model: str | None
    action_name: str | None
    created_at: dt.datetime
    error: str | None
    error_code: str | None = None
    agent_id: str
    agent_version: int | None = None
    sandbox_id: str | None = None
    instructions_digest: str | None = None
    instructions_codename: str | None = None
    instructions_preview: str | None = None
    attachments: list[Attachment] = []
    context_id: str | None = None
    waiting_for: str | None = None
    intervention: Intervention | None = None


class AgentRunQuery(BaseModel):
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(20, ge=1, description="Held to 200")
    minutes: int | None = Field(None, ge=1, le=10_000_000)
    since: Date | None = Field(None, description="The first day, in UTC")
    through: Date | None = Field(None, description="The last day, in UTC")
    status: RunStatus | None = None
    source: RunSource | None = None
    sort: RunSort = "recent"


class AgentRunsMeta(PageMeta):
    sort: RunSort
    last_page: int = Field(description=f"Pages reach {FURTHEST_RUN:,} runs deep")


class AgentRuns(BaseModel):
    runs: list[AgentRun]
    meta: AgentRunsMeta


class AgentWithStats(AgentDetail):
    stats: Scorecard


class AgentPage(BaseModel):
    agent: AgentWithStats
    versions: list[VersionRow]
    recent_runs: list[AgentRun]


class AnalyticsSummary(BaseModel):
    total_runs: int
    completed_runs: int
    failed_runs: int
    success_rate: float | None
    avg_duration_ms: float | None
    total_tokens: int
    avg_tokens_per_run: float | None
    cost: float | None
    run_sources: RunSources


class Day(BaseModel):
    date: dt.date = Field(description="In UTC")
    count: int
    failed: int
    avg_duration_ms: float | None
    tokens: int
    cost: float | None


class Analytics(BaseModel):
    period_days: int
    summary: AnalyticsSummary
    runs_by_day: list[Day]
    status_breakdown: dict[str, int]
    recent_errors: list[AgentRun]
