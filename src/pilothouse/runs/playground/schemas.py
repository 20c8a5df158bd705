from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints, field_validator

from pilothouse.agents.configuration import ModelSettings, NamedSchema, ResponseFormat
from pilothouse.agents.providers.schemas import ProviderName
from pilothouse.core.text import Text
from pilothouse.traces.schemas import Tokens

MOST_MESSAGES = 10_000
MOST_TOOLS = 500

Label = Annotated[Text, Field(max_length=1000)]


class PromptFile(BaseModel):
    url: str = Field(description="A Base64 `data:` URL, or a file of a trace as `api/traces/ID/files/NAME`")
    kind: Literal["image", "file"] = "file"


class PromptCall(BaseModel):
    id: Label = ""
    name: Label
    arguments: Text = Field("{}", description="As JSON text")


class PromptMessage(BaseModel):
    role: Literal["system", "user", "assistant", "tool"]
    content: Text = ""
    files: list[PromptFile] = Field([], max_length=100)
    tool_calls: list[PromptCall] = Field([], max_length=MOST_TOOLS)
    tool_call_id: Label | None = None
    tool_name: Label | None = None


class PromptTool(BaseModel):
    name: Annotated[Label, Field(min_length=1)]
    description: Text = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}

    @field_validator("parameters")
    @classmethod
    def _check_depth(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        return NamedSchema(schema=parameters).definition


class Prompt(BaseModel):
    """All that a model is given. Its texts are limited only by the 48 MB of a request."""

    instructions: Text = ""
    messages: list[PromptMessage] = Field([], max_length=MOST_MESSAGES)
    tools: list[PromptTool] = Field([], max_length=MOST_TOOLS)
    settings: ModelSettings = ModelSettings()
    response_format: ResponseFormat | None = None


class ModelChoice(BaseModel):
    provider: ProviderName
    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class NewComparison(Prompt):
    models: list[ModelChoice] = Field(min_length=1, max_length=2)


class ModelAnswer(BaseModel):
    provider: str | None
    model: str | None
    text: str = ""
    reasoning: str = ""
    tool_calls: list[PromptCall] = Field([], description="Asked for, and never run")
    finish_reason: str | None = None
    error: str | None = None
    code: str | None = None
    tokens: Tokens | None = None
    cost: float | None = None
    cost_estimated: bool = False
    duration_ms: float
    first_token_ms: float | None = None
    trace_id: str | None = None
    span_id: str | None = None


class TracedCall(BaseModel):
    prompt: Prompt
    original: ModelAnswer
    notes: list[str] = Field(description="What the trace did not record, and so what the prompt lacks")


class ComparisonEvent(BaseModel):
    """`text` adds to a model's reply, `retrying` voids what came before it, and `answer` is its last event."""

    type: Literal["text", "retrying", "answer"]
    index: int = Field(description="The model's place in `models`")
    text: str | None = None
    answer: ModelAnswer | None = None
