"""What the routes of conversations and interactions take and answer."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from pilothouse.core.text import Text
from pilothouse.runs.schemas import AgentName, ConversationMessage, Generation, Intervention, Name, RunStatus

MAX_ROWS = 200
MAX_MESSAGES = 2000


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("cannot be blank")
    return text


Content = Annotated[Text, Field(max_length=1_000_000), AfterValidator(_not_blank)]


class InteractionTokens(BaseModel):
    input: int
    output: int
    total: int


class Preview(BaseModel):
    """The newest question and the newest answer."""

    input: str | None
    output: str | None


class InteractionRow(BaseModel):
    id: str = Field(description="A conversation's id, or `trace-<id>` for one that traces reported")
    source: Literal["platform", "telemetry"]
    agent_name: str
    action_name: str | None
    display_name: str
    agent: AgentName | None
    is_default: bool = Field(False, description="It collects the runs of its action that name no conversation")
    conversation: str | None = Field(None, description="The conversation id that its traces share")
    partial: bool = Field(False, description="It has over 200 traces, and its figures count the newest 200")
    tokens: InteractionTokens
    model: str | None
    message_count: int = Field(description="For traces: each one's question, model calls and tool calls")
    generation_count: int
    preview: Preview
    created_at: datetime
    last_activity_at: datetime


class InteractionRun(BaseModel):
    """A run or a reported trace that the shown messages came from."""

    id: str | None = Field(description="Null for a reported trace")
    trace_id: str
    status: RunStatus
    intervention: Intervention | None = None
    error: str | None
    duration_ms: float | None
    cost: float | None
    created_at: datetime


class InteractionDetail(InteractionRow):
    instructions: str | None
    editable: bool
    messages: list[ConversationMessage] = Field(description="Oldest first")
    has_earlier: bool
    earlier: str | None = Field(description="Give it as `before` to read the messages before these")
    generations: list[Generation] = Field(description="Those behind the shown messages")
    runs: list[InteractionRun]


class InteractionQuery(BaseModel):
    agent_id: Name | None = None
    source: Literal["platform", "telemetry"] | None = None
    minutes: int | None = Field(None, ge=1, le=10**7, description="Active within this many minutes")
    limit: int = Field(50, ge=1, description="Held to 200")
    before: Name | None = Field(None, description="The `next_before` of the page before")


class InteractionList(BaseModel):
    interactions: list[InteractionRow]
    next_before: str | None = Field(description="A page may be short and still have a next")


class MessageQuery(BaseModel):
    limit: int = Field(200, ge=1, description="Held to 2,000")
    before: Name | None = Field(None, description="A message's id")


class InteractionReply(BaseModel):
    interaction: InteractionDetail


class ConversationQuery(BaseModel):
    action_name: Name | None = None
    limit: int = Field(50, ge=1, description="Held to 200")


class NewConversation(BaseModel):
    action_name: Name | None = None


class ConversationList(BaseModel):
    conversations: list[InteractionRow]


class ConversationReply(BaseModel):
    conversation: InteractionRow


class MessageChange(BaseModel):
    content: Content


class NewMessage(MessageChange):
    role: Literal["user", "assistant"]


class MessageReply(BaseModel):
    message: ConversationMessage
