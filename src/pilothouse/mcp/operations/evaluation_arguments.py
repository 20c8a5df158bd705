"""The arguments that several operations on evaluations take."""

from typing import Annotated, Any

from pydantic import AliasChoices, Field

from pilothouse.agents.records import find_agent_by_name
from pilothouse.evaluations.records import require_reading
from pilothouse.evaluations.run_schemas import Keys, MaxCost, ModelNames, ToolNames, Trials
from pilothouse.evaluations.schemas import Name
from pilothouse.mcp.operations.operation import Arguments, Call

AgentName = Annotated[Name, Field(description="Its slug or id")]
EvaluationId = Annotated[Name, Field(description="From evaluations_list")]
Offset = Annotated[int, Field(ge=0, le=1_000_000, description="The next_offset of the page before")]
StubbedTools = Annotated[ToolNames | None, Field(description='Tools that answer {"ok": true} in place of running')]
LiveTools = Annotated[ToolNames | None, Field(description="Tools with side effects that may really run")]


class Expected(Arguments):
    tools: list[str] | str | None = Field(None, description="A passing answer calls at least one of these")
    contains: list[str] | str | None = Field(None, description="Text or regular expressions that the answer must have")
    not_contains: list[str] | str | None = None


class GivenScenario(Expected):
    """A key that is misspelt is refused: it would leave a scenario that checks nothing."""

    prompt: str = Field(pattern=r"\S")
    key: str | None = None
    group: str | None = None
    notes: str | None = Field(None, description="The rubric that the judge grades the answer against")
    expectations: Expected | None = Field(None, validation_alias=AliasChoices("expectations", "expect"))
    history: list[dict[str, Any]] | None = Field(None, description="Earlier turns: {role, content}")
    follow_ups: list[str] | None = None
    answers: list[str] | None = Field(None, description="For the agent's questions, in order")
    approvals: dict[str, bool] | None = Field(None, description="By tool")
    stubs: list[dict[str, Any]] | dict[str, Any] | None = Field(None, description="{tool, arguments, result or error}")
    tags: list[str] | None = None
    params: dict[str, Any] | None = None
    production_only: bool | None = None


class GivenScenarios(Arguments):
    scenarios: list[GivenScenario] | None = None
    scenarios_text: str | None = Field(
        None,
        description="In place of scenarios: lines such as `Where is it? | tools: look_up | contains: depot | key: a`, "
        "a JSON array, or a YAML or JSON suite",
    )
    include_production_only: bool = False


class RunChoices(Arguments):
    keys: Keys = Field([], description="Only these scenarios")
    group: Name | None = None
    models: ModelNames = Field([], description="In place of the evaluation's own")
    trials: Trials | None = None
    stubbed_tools: StubbedTools = None
    live_tools: LiveTools = None
    max_cost: MaxCost | None = Field(None, description="In dollars")


def agent_id_of(call: Call, slug_or_id: str) -> str:
    require_reading(call.caller)
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        return find_agent_by_name(session, slug_or_id).id
