"""What the metrics route takes and answers. Rates and shares are percentages."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from pilothouse.telemetry.failure import ErrorClass
from pilothouse.traces.schemas import Text

Sort = Literal["popular", "longest", "cost", "tokens", "errors"]


class MetricsQuery(BaseModel):
    range: Text | None = Field(None, description="1h, 24h (the default) or 7d")
    hours: int | None = Field(None, description="A custom window, held to 1-720; a valid `range` wins")
    agent: Text | None = None
    service: Text | None = None
    environment: Text | None = None
    release: Text | None = None
    source: Text | None = Field(None, description="Sources with commas between them, or `all`; app,workbench if unset")
    sort: Sort = Field("popular", description="The order of `agents`")


class Totals(BaseModel):
    requests: int
    requests_per_minute: float
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    errors: int
    error_rate: float
    tokens_in: int
    tokens_out: int
    tokens: int
    cost: float
    cost_per_request: float
    unpriced_calls: int
    tool_calls: int
    tool_errors: int
    tool_error_rate: float


class Deltas(BaseModel):
    """Against the period just before the window; null when there is nothing to compare with."""

    requests_pct: float | None
    p50_pct: float | None
    error_rate_pt: float | None
    tokens_pct: float | None
    cost_pct: float | None


class Bucket(BaseModel):
    ts: datetime = Field(description="When the bucket begins")
    requests: int
    requests_by_agent: dict[str, int]
    p50_ms: float | None
    p95_ms: float | None
    p99_ms: float | None
    errors: int
    errors_by_type: dict[str, int]
    tokens_in: int
    tokens_out: int
    cost: float
    tool_calls: int
    tool_errors: int


class AgentRank(BaseModel):
    name: str
    requests: int
    share_pct: float
    p95_ms: float | None
    errors: int
    error_rate: float
    cost: float
    unpriced_calls: int
    tokens: int


class ModelRank(BaseModel):
    model: str
    provider: str | None
    requests: int
    tokens: int
    share_pct: float = Field(description="Of all tokens")
    cost: float | None
    unpriced_calls: int


class ActionRank(BaseModel):
    name: str
    agent: str
    action: str
    requests: int
    p95_ms: float


class ToolRank(BaseModel):
    name: str
    calls: int
    avg_ms: float | None = Field(description="Null when its calls were seen only in messages")
    error_rate: float


class ErrorCount(BaseModel):
    type: ErrorClass
    count: int


class Marker(BaseModel):
    kind: Literal["deploy", "incident"]
    ts: datetime
    bucket: int = Field(description="Index into `series`")
    label: str
    agent: str | None
    release: str | None
    error_class: ErrorClass | None


class MetricsReport(BaseModel):
    range: Literal["1h", "24h", "7d", "custom"]
    bucket_seconds: int
    window_minutes: int
    since: datetime
    until: datetime
    agent: str | None
    environment: str | None = Field(description="The one that most of the window's traces report")
    sources: list[str] = Field(description="The sources counted")
    sort: Sort
    totals: Totals
    deltas: Deltas
    series: list[Bucket]
    agents: list[AgentRank] = Field(description="Narrowed by the agent filter, like everything else")
    all_agents: list[AgentRank] = Field(description="Not narrowed by the agent filter, to hop between agents")
    models: list[ModelRank]
    actions: list[ActionRank]
    tools: list[ToolRank]
    errors_by_type: list[ErrorCount]
    markers: list[Marker]
