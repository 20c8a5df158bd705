"""The arguments that several operations on evaluations take."""

from typing import Annotated, Any, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from pilothouse.agents.records import find_agent_by_name
from pilothouse.evaluations.records import require_reading
from pilothouse.evaluations.run_schemas import Keys, MaxCost, ModelNames, ToolNames, Trials
from pilothouse.evaluations.schemas import Name
from pilothouse.mcp.operations.bounding import TRUNCATION_MARK
from pilothouse.mcp.operations.operation import Arguments, Call

AgentName = Annotated[Name, Field(description="Its slug or id")]
EvaluationId = Annotated[Name, Field(description="From evaluations_list")]
StubbedTools = Annotated[ToolNames | None, Field(description='Tools that answer {"ok": true} in place of running')]
LiveTools = Annotated[ToolNames | None, Field(description="Tools with side effects that may really run")]
SandboxId = Annotated[Name | None, Field(description="From sandboxes_list")]
_Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Expected(Arguments):
    tools: _Texts | None = Field(None, description="A passing answer calls at least one of these")
    contains: _Texts | None = Field(None, description="Text or regular expressions that the answer must have")
    not_contains: _Texts | None = None


class GivenScenario(Expected):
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
    metadata: dict[str, Any] | None = None
    # So that one from evaluations_get can be sent back as it is.
    id: str | None = Field(None, exclude=True, description="Ignored")
    position: int | None = Field(None, exclude=True, description="Ignored")
    enabled: bool | None = Field(None, exclude=True, description="Ignored")


class GivenScenarios(Arguments):
    scenarios: list[GivenScenario] | None = None
    scenarios_text: str | None = Field(
        None,
        description="In place of scenarios: lines such as `Where is it? | tools: look_up | contains: depot | key: a`, "
        "a JSON array, or a YAML or JSON suite",
    )
    include_production_only: bool = False

    @model_validator(mode="after")
    def _refuse_truncated(self) -> Self:
        if TRUNCATION_MARK.search(self.model_dump_json(exclude_none=True)):
            raise ValueError("A scenario holds a truncation mark, so its text was cut short. Send it whole")
        return self


class RunChoices(Arguments):
    keys: Keys = Field([], description="Only these scenarios")
    group: Name | None = None
    models: ModelNames = Field([], description="In place of the evaluation's own")
    trials: Trials | None = None
    stubbed_tools: StubbedTools = None
    live_tools: LiveTools = None
    max_cost: MaxCost | None = Field(None, description="In dollars")
    sandbox_id: SandboxId = None
    browser: bool | None = Field(None, description="Whether replays get the sandbox's browser")


def agent_id_of(call: Call, slug_or_id: str) -> str:
    require_reading(call.caller)
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        return find_agent_by_name(session, slug_or_id).id
