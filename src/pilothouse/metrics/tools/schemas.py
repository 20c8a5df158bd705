from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from pilothouse.core.text import Text
from pilothouse.runs.mcp.catalog import CatalogEntry
from pilothouse.runs.mcp.schemas import SavedServer

Origin = Literal["builtin", "agent", "mcp"]
Evidence = Literal["offered", "traced", "requested", "results", "configured"]
ServerStatus = Literal["active", "configured", "available", "idle"]


class WindowQuery(BaseModel):
    hours: int = Field(168, description="From 1 to 2,160. A number outside that is moved to the nearer end")


class ToolQuery(WindowQuery):
    origin: Origin | Literal["all", ""] = ""
    server: Text = Field("", max_length=200)
    q: Text = Field("", max_length=200, description="Part of a name, a description or a server's key")


class Figures(BaseModel):
    calls: int
    errors: int
    avg_duration_ms: float | None
    last_seen: datetime | None = Field(description="When the newest trace that has a call began")


class ToolRow(Figures):
    name: str
    base_name: str = Field(description="Without an mcp__ prefix")
    origin: Origin
    mcp_server: str | None
    source_label: str
    description: str | None
    parameters: dict[str, Any] | None
    declared: bool = Field(description="A model was offered it, or an agent has it")
    traced_calls: int
    requested: int
    results: int
    error_rate: float = Field(description="In percent")
    agents: list[str] = Field(description="Those that called it or were offered it")
    configured_by: list[str]
    detected_from: list[Evidence]
    unused: bool
    sample_arguments: Any
    sample_trace_id: str | None
    last_error: str | None
    last_error_trace_id: str | None
    first_seen: datetime | None


class ServerRow(SavedServer):
    saved: bool = Field(description="Set up here, so that agents can use it")
    known: bool = Field(description="In the catalog")
    categories: list[str]
    docs_url: str | None
    first_party: bool
    requires_credentials: bool
    launchable: bool
    sandbox_type: str | None = None
    status: ServerStatus
    calls: int
    errors: int
    tool_count: int
    agents: list[str]
    configured_by: list[str]
    last_seen: datetime | None


class Windowed(BaseModel):
    window_hours: int
    since: datetime = Field(description="Where the window begins: ask for traces since then to get the same calls")


class ToolSummary(BaseModel):
    total_tools: int
    active_tools: int
    unused_tools: int
    total_calls: int
    total_errors: int
    error_rate: float
    mcp_servers: int


class ToolList(Windowed):
    tools: list[ToolRow] = Field(description="Most called first")
    servers: list[ServerRow] = Field(description="Those that any tool is from")
    summary: ToolSummary = Field(description="Of the tools that match")
    sources: dict[Evidence, int] = Field(description="How many tools each kind of evidence tells of")
    origins: dict[Origin, int] = Field(description="How many tools each origin has, before any filter")


class ServerSummary(BaseModel):
    total: int
    saved: int
    active: int
    configured: int
    available: int
    idle: int
    total_calls: int
    total_errors: int


class ServerList(Windowed):
    servers: list[ServerRow]
    catalog: list[CatalogEntry]
    summary: ServerSummary
    sandboxes: list[dict[str, Any]] = []
    statuses: list[ServerStatus]


class ServerPage(Windowed):
    server: ServerRow
    tools: list[ToolRow]


class RosterTool(Figures):
    key: str = Field(description="What the agent's tools, or its choice of a server's tools, call it")
    name: str
    source: Literal["dashboard", "agent_defined", "mcp"]
    kind: Literal["capability", "function", "schema", "own", "mcp"] = Field(
        description="A function or a schema tool is the host's. An agent's own tool is in its code alone"
    )
    model: str | None = Field(None, description="What a schema tool reads")
    description: str | None
    enabled: bool
    editable: bool
    read_only: bool
    approval_names: list[str] = Field(description="What to put in approval_required_tools")
    approval_locked: bool = Field(description="Its code asks for approval, which cannot be lifted")
    traced_as: str | None = Field(description="The name under which traces have most of its calls")
    failed_as: str | None = Field(description="And most of its errors")


class RosterService(BaseModel):
    key: str
    name: str
    description: str | None
    saved: bool
    error: str | None
    enabled: bool
    calls: int
    errors: int
    tools: list[RosterTool]


class Roster(Windowed):
    usage_available: bool = Field(description="The agent has traces or calls in the window")
    trace_agent: str | None = Field(description="What traces call the agent")
    services: list[RosterService]
    tools: list[RosterTool]
