"""What the routes of agents take and answer."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, field_validator

from pilothouse.agents.configuration import (
    ActionPrompt,
    Appearance,
    Checkpoint,
    Instructions,
    Limits,
    McpChoice,
    ModelSettings,
    Name,
    ResponseFormat,
    ToolNames,
    without_repeats,
)
from pilothouse.core.text import Text, storable

CAPABILITY_FUNCTIONS = {
    "fetch": ["fetch_url"],
    "search": ["web_search"],
    "code": ["calculate"],
    "memory": ["save_memory", "recall_memory"],
    "agents": ["call_agent"],
    "ui": ["render_ui"],
    "ask": ["ask_user", "request_approval"],
    "browser": (
        "browser_navigate",
        "browser_navigate_back",
        "browser_hover",
        "browser_scroll",
        "browser_tabs",
        "browser_snapshot",
        "browser_take_screenshot",
        "browser_wait_for",
        "browser_click",
        "browser_type",
        "browser_fill_form",
        "browser_select_option",
        "browser_press_key",
        "browser_handle_dialog",
        "request_handoff",
    ),
}
CAPABILITIES = tuple(CAPABILITY_FUNCTIONS)
BUILT_IN_FUNCTIONS = frozenset(name for names in CAPABILITY_FUNCTIONS.values() for name in names)
PROVIDERS = ("openai", "anthropic", "ollama", "openrouter")

AgentStatus = Literal["draft", "active", "archived", "observed"]
DeclaredAs = Literal["configuration", "pydantic_ai", "callable"]
PresetType = Literal[
    "terminal",
    "webDeveloper",
    "documentAnalysis",
    "writing",
    "translation",
    "playwright",
    "research",
    "imageAnalysis",
    "computerUse",
    "productDesign",
]
InstructionSet = Literal["github", "ruby", "rails", "aws", "gcp", "python", "typescript", "docker", "kubernetes"]
PRESET_TYPES: tuple[PresetType, ...] = get_args(PresetType)
INSTRUCTION_SETS: tuple[InstructionSet, ...] = get_args(InstructionSet)

LONGEST_NAME = 100
AgentName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=2, max_length=LONGEST_NAME), AfterValidator(storable)
]
Slug = Annotated[str, StringConstraints(pattern="^[a-z0-9_-]+$", max_length=120)]


class AgentFields(BaseModel):
    """A change keeps whatever it leaves out. An object or a list that it names is replaced whole."""

    name: AgentName = "Agent"
    slug: Slug | None = Field(None, description="Made from the name unless given")
    description: Annotated[Text, Field(max_length=2_000)] | None = None
    status: AgentStatus = "draft"
    provider: Name = "openai"
    model: Name = "gpt-4o-mini"
    instructions: Instructions | None = None
    action_prompts: list[ActionPrompt] = Field([], max_length=100)
    tools: ToolNames = []
    approval_required_tools: ToolNames = []
    mcp_servers: list[Name | McpChoice] = Field([], max_length=100)
    settings: ModelSettings = Field(ModelSettings(), alias="model_config")
    response_format: ResponseFormat = ResponseFormat()
    checkpoints: list[Checkpoint] = Field([], max_length=100)
    limits: Limits = Limits()
    preset_type: PresetType | None = None
    appearance: Appearance = Appearance()
    instruction_sets: Annotated[list[InstructionSet], AfterValidator(without_repeats)] = []

    @field_validator("action_prompts")
    @classmethod
    def _name_each_action_once(cls, actions: list[ActionPrompt]) -> list[ActionPrompt]:
        _refuse_repeats([action.name for action in actions], "Two actions are named")
        return actions

    @field_validator("mcp_servers")
    @classmethod
    def _name_each_server_once(cls, servers: list[str | McpChoice]) -> list[str | McpChoice]:
        _refuse_repeats([each if isinstance(each, str) else each.key for each in servers], "Two entries name")
        return servers

    def columns(self, *, only_given: bool = False) -> dict[str, Any]:
        """As an agent's row holds them."""
        names = self.model_fields_set if only_given else type(self).model_fields
        values = self.model_dump(by_alias=True, exclude_none=True, include=set(names))
        return {name: None for name in names if getattr(self, name) is None} | values


def _refuse_repeats(names: list[str], complaint: str) -> None:
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"{complaint} {repeated}. Keep one of them.")


class NewAgentFields(AgentFields):
    name: AgentName


class NewAgent(BaseModel):
    agent: NewAgentFields


class AgentChange(BaseModel):
    agent: AgentFields
    base_version: int | None = Field(
        None,
        ge=0,
        le=2**31 - 1,
        description="The version that was edited. If one of the same fields has changed since, the answer is 409",
    )


class AgentSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    slug: str
    description: str | None
    status: AgentStatus
    provider: str
    model: str
    instructions: str | None
    tools: list[str]
    preset_type: PresetType | None
    appearance: dict[str, Any]
    version_number: int
    version_count: int
    declared_as: DeclaredAs | None = Field(description="Set for an agent that the host's code declares")
    service_name: str | None
    agent_class_name: str | None
    action_name: str | None
    source: str | None
    first_observed_at: datetime | None
    last_observed_at: datetime | None
    created_at: datetime
    updated_at: datetime


class NamedAction(BaseModel):
    name: str
    prompt: str
    expose_as_tool: bool = False


class AgentDetail(AgentSummary):
    action_prompts: list[NamedAction]
    approval_required_tools: list[str]
    locked_approvals: list[str] = Field(description="Asked for in code, so the console cannot lift them")
    mcp_servers: list[str | McpChoice]
    settings: dict[str, Any] = Field(alias="model_config")
    response_format: dict[str, Any]
    checkpoints: list[Checkpoint]
    limits: dict[str, Any]
    instruction_sets: list[str]
    release_digest: str | None
    editable: list[str] = Field(description="The fields that a change may name")


class AgentReply(BaseModel):
    agent: AgentDetail


class CopiedAgent(AgentReply):
    left_out_tools: list[str] = Field(description="Tools of the original that this console does not have")


class Deleted(BaseModel):
    success: bool = True


class FieldChange(BaseModel):
    before: Any = Field(serialization_alias="from")
    after: Any = Field(serialization_alias="to")


class VersionRow(BaseModel):
    id: str
    version_number: int
    change_summary: str
    created_by: str | None
    created_at: datetime
    is_latest: bool
    release_digest: str | None
    revision: str | None
    first_seen_at: datetime | None = Field(description="When the first trace of this release began")
    last_seen_at: datetime | None
    diff: dict[str, FieldChange] = Field(description="Against the version before. The first has none")
    snapshot: dict[str, Any]


class VersionQuery(BaseModel):
    limit: int = Field(200, ge=1, description="Held to 200")
    before: int | None = Field(None, ge=1, le=2**31 - 1, description="A version's number")


class VersionList(BaseModel):
    versions: list[VersionRow]
    next_before: int | None


class Restore(BaseModel):
    version_id: Name
