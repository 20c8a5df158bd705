"""What Ask Pilothouse takes and answers. The client holds the conversation."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.agents.configuration import Name
from pilothouse.agents.providers.schemas import ProviderName
from pilothouse.core.text import Text, storable
from pilothouse.sandboxes.code.backend import CredentialMode, MachineLogin
from pilothouse.sandboxes.code.schemas import LoginState

LONGEST_MESSAGE = 8_000
LONGEST_TURN = 20_000
MOST_TURNS = 40
MOST_CARDS = 12

CardKind = Literal["evaluation", "evaluation_run", "result", "comparison", "trace", "traces", "metrics"]
_Id = Annotated[str, StringConstraints(pattern=r"^[\w.:-]+$", max_length=128)]  # As {1,128}, it would take 14 MB.


class AssistantProvider(BaseModel):
    provider: str
    label: str
    host: str = Field(description="Where a question is sent")
    default_model: str | None = Field(description="Null for a host whose models /api/provider_models has to list")


class ClaudeCodeConnection(BaseModel):
    supported: bool
    connected: bool
    auth: CredentialMode
    login: MachineLogin | None
    sandboxes: list[LoginState] | None


class AssistantConnections(BaseModel):
    github: bool
    claude_code: ClaudeCodeConnection


class AssistantLimits(BaseModel):
    message_characters: int = LONGEST_MESSAGE
    history_turns: int = MOST_TURNS


class AssistantSetup(BaseModel):
    providers: list[AssistantProvider] = Field(description="Those that have credentials for this caller")
    connections: AssistantConnections
    suggestions: list[str] = Field(description="Questions to start with")
    limits: AssistantLimits


class EvidenceReference(BaseModel):
    """Enough to read the evidence again."""

    model_config = ConfigDict(frozen=True)

    kind: CardKind
    evaluation_id: _Id | None = None
    run_id: _Id | None = None
    scenario_key: Annotated[Text, Field(max_length=200)] | None = None
    trace_id: _Id | None = None


class AssistantTurn(BaseModel):
    role: Literal["user", "assistant"]
    content: Annotated[Text, Field(max_length=LONGEST_TURN)]
    references: list[EvidenceReference] = Field([], max_length=MOST_CARDS, description="Those of an answer's cards")


class AssistantConsent(BaseModel):
    provider: ProviderName = Field(description="May process the message, the history and excerpts of what is recorded")


class AssistantQuestion(BaseModel):
    message: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_MESSAGE),
        AfterValidator(storable),
    ]
    history: list[AssistantTurn] = Field([], max_length=MOST_TURNS, description="The latest turns, oldest first")
    provider: ProviderName
    model: Name
    consent: AssistantConsent | None = Field(None, description="Without it, the answer is 422 `consent_required`")


class CardFact(BaseModel):
    label: str
    value: str


class Disclosure(BaseModel):
    kind: Literal["weak_check", "provenance"]
    code: str
    message: str


class EvidenceCard(BaseModel):
    """Made by the server from what a tool returned. Its text is recorded data: show it as text."""

    kind: CardKind
    title: str
    subtitle: str | None = None
    path: str = Field(description="A page of the console, relative to the mount, with its query")
    status: Literal["passed", "failed", "neutral"] = "neutral"
    facts: list[CardFact] = []
    excerpt: str | None = None
    disclosures: list[Disclosure] = []
    recorded_at: datetime | None = None
    reference: EvidenceReference


class AgentDraft(BaseModel):
    """Fields of POST /api/agents. Nothing has been saved."""

    name: str
    description: str | None
    instructions: str
    provider: str
    model: str
    tools: list[str]


class AssistantStep(BaseModel):
    tool: str
    title: str
    ok: bool


class AssistantAnswer(BaseModel):
    answer: str = Field(description="Markdown, written by the model")
    cards: list[EvidenceCard]
    drafts: list[AgentDraft]
    steps: list[AssistantStep] = Field(description="What was read, in order")
    limitations: list[str] = Field(description="Written by the server, to be shown with the answer")
    turn: AssistantTurn = Field(description="This answer, as the next question's history takes it")
    provider: str
    model: str
