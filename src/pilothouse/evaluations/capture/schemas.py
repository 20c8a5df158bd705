from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.core.text import Text
from pilothouse.evaluations.schemas import EvaluatedAgent, Name
from pilothouse.scoring.scenarios import LARGEST_TEXT, Expectations, Scenario, Shape

_Long = Annotated[Text, StringConstraints(max_length=LARGEST_TEXT)]


class Source(BaseModel):
    """A trace, or the turn of a conversation that holds a message."""

    trace_id: str | None = None
    message_id: str | None = None


class Destination(Shape):
    id: str
    name: str


class ScenarioDraft(Shape):
    scenario: Scenario
    answer: str | None = Field(description="What the agent said at the time")
    agent: EvaluatedAgent | None = Field(description="Null if the trace is of no agent: saving then takes an agent_id")
    evaluations: list[Destination] = Field(description="The agent's that can take it. It goes to the first by default")
    new_evaluation_name: str
    needs_target: bool = Field(description="The agent runs elsewhere, and cannot be evaluated until it has a target")
    warnings: list[str] = Field(description="What the scenario leaves out")


class Capture(BaseModel):
    """What it leaves out is the draft's."""

    model_config = ConfigDict(extra="forbid")

    agent_id: Name | None = None
    evaluation_id: Name | None = None
    evaluation_name: Name | None = Field(None, description="It is made if the agent has none of this name")
    key: Name | None = None
    group: Name | None = None
    prompt: _Long | None = None
    notes: _Long | None = None
    expectations: Expectations | None = None
    without_stubs: list[int] = Field([], max_length=1000, description="Places in the draft's stubs, from 0")


class Captured(Shape):
    evaluation: Destination
    scenario: Scenario
    replaced: bool = Field(description="The evaluation had a scenario with this key")
