from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.agents.configuration import Name
from pilothouse.core.text import Text
from pilothouse.runs.mcp.schemas import Headers, Url
from pilothouse.scoring.scenarios import LARGEST_TEXT, Shape


class NewTarget(BaseModel):
    """Saved headers that it does not name stay as they are, and null removes one."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    url: Url
    headers: Headers = {}


class AgentTarget(Shape):
    kind: Literal["http", "function"]
    url: str | None = Field(None, description="With any credential in it masked")
    header_names: list[str] = Field([], description="Their values are never shown again")
    function: str | None = Field(None, description="Declared in the host's code, so it cannot be changed here")


class AgentTargetReply(Shape):
    target: AgentTarget | None


class TargetQuestion(BaseModel):
    prompt: Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=LARGEST_TEXT)] = "Hello"
    model: Name | None = Field(None, description="The agent's own, unless one is given")


class TargetTest(Shape):
    ok: bool
    error: str | None
    output: str
    latency_ms: float | None
    traced: bool = Field(description="Its spans came back, so a replay's tool calls, tokens and cost are known")
    tools_called: list[str]
    model: str | None = Field(description="The one that answered, as its spans say")
    trace_id: str | None
