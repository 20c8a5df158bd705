"""Changing an agent, short of what decides when a person is asked or which servers it reaches."""

from typing import Annotated, Any

from pydantic import Field, ValidationError, model_validator

from pilothouse.agents.configuration import ActionPrompt, Instructions, ModelSettings, Name, ResponseFormat, ToolNames
from pilothouse.agents.editing import update_agent
from pilothouse.agents.records import find_agent_by_name
from pilothouse.agents.schemas import AgentChange, AgentDetail, AgentFields, AgentName
from pilothouse.core.errors import Invalid
from pilothouse.core.text import Text
from pilothouse.mcp.operations.agents import AgentFacts, AgentReference, VersionNumber, how_to_change
from pilothouse.mcp.operations.bounding import TRUNCATION_MARK
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.parts import Json

_FOR_A_PERSON = ("approval_required_tools", "mcp_servers", "checkpoints")
_IN_THE_CONSOLE = "Ask a person to change this on the agent's page in the console."


class Passage(Arguments):
    old: Instructions = Field(min_length=1, description="Exactly as it stands, once, in the instructions")
    new: Instructions


class AgentUpdate(Arguments):
    agent: AgentReference
    replace: Passage | None = Field(None, description="Change one passage of the instructions and keep the rest")
    instructions: Instructions | None = Field(None, description="Replaces all of them")
    name: AgentName | None = None
    description: Annotated[Text, Field(max_length=2_000)] | None = None
    provider: Name | None = None
    model: Name | None = None
    settings: ModelSettings | None = Field(None, alias="model_config")
    response_format: ResponseFormat | None = None
    action_prompts: list[ActionPrompt] | None = Field(None, max_length=100)
    tools: ToolNames | None = None
    base_version: VersionNumber | None = Field(
        None, description="The version_number that you read. Refuses the call if the same field has changed since"
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_guards(cls, given: Any) -> Any:
        if isinstance(given, dict) and (named := [name for name in _FOR_A_PERSON if name in given]):
            raise ValueError(f"This tool cannot change {' or '.join(named)}. {_IN_THE_CONSOLE}")
        return given


class UpdatedAgent(Answer):
    agent: AgentFacts
    changed: list[str] = Field(description="Empty if it was so already. Only name and description make no version")


def change_agent(call: Call, wanted: AgentUpdate) -> UpdatedAgent:
    platform, caller = call.evaluations.platform, call.caller
    caller.require_scope("agents:write")
    with platform.database.read(caller.tenant_id) as session:
        agent = AgentDetail.model_validate(find_agent_by_name(session, wanted.agent))
    before = agent.model_dump(by_alias=True)
    values = wanted.model_dump(by_alias=True, exclude_none=True, exclude={"agent", "replace", "base_version"})
    if not (values or wanted.replace):
        raise Invalid("Name something to change, such as replace, instructions or model.")
    if any(name not in agent.editable for name in [*values, *(["instructions"] if wanted.replace else [])]):
        raise Invalid(how_to_change(agent), code="declared_agent" if agent.declared_as else "observed_agent")
    if wanted.replace:
        if "instructions" in values:
            raise Invalid("Give replace or instructions, not both.")
        values["instructions"] = _replaced(masked(call, agent.instructions or ""), wanted.replace)
    _refuse_truncated(values, before)
    _refuse_ways_around_guards(values.get("tools", agent.tools), agent.tools)
    try:
        fields = AgentFields.model_validate(values)
    except ValidationError as error:
        raise Invalid("; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
    # What was checked and replaced here was read outside the write, so a change since then must stop it.
    change = AgentChange(agent=fields, base_version=wanted.base_version or agent.version_number)
    updated = update_agent(platform, caller, agent.id, change)
    after = updated.model_dump(by_alias=True)
    changed = [name for name in values if after[name] != before[name]]
    return UpdatedAgent(agent=AgentFacts.model_validate(updated), changed=changed)


def _replaced(instructions: str, passage: Passage) -> str:
    at = instructions.find(passage.old)
    if at < 0:
        raise Invalid("replace.old is not in the instructions. Copy it from agents_get, with its spaces and line ends.")
    if instructions.find(passage.old, at + 1) >= 0:
        raise Invalid("replace.old is in the instructions more than once. Add some of the text around it.")
    return instructions.replace(passage.old, passage.new)


def _refuse_truncated(values: Json, before: Json) -> None:
    for name, value in values.items():
        if set(TRUNCATION_MARK.findall(repr(value))) - set(TRUNCATION_MARK.findall(repr(before[name]))):
            raise Invalid(
                f"{name} holds a truncation mark, so saving it would lose the text that was cut. "
                "Read it whole with the part of agents_get, or change one passage of the instructions with replace."
            )


def _refuse_ways_around_guards(tools: list[str], before: list[str]) -> None:
    if "agents" in tools and "agents" not in before:
        raise Invalid(
            "tools: With agents, it could use other agents' MCP servers, and their tools without its own approvals. "
            + _IN_THE_CONSOLE
        )
    if "ask" in before and "ask" not in tools:
        raise Invalid(f"tools: Without ask, it could no longer request an approval. {_IN_THE_CONSOLE}")


OPERATIONS = [
    Operation(
        name="agents_update",
        title="Change an agent",
        description="Change an agent that was built in the console, as a new version that its next run uses. Fields "
        "that you leave out stay; a list or object is replaced whole. It cannot change approvals or MCP servers.",
        arguments=AgentUpdate,
        answer=UpdatedAgent,
        perform=change_agent,
        scopes=("agents:write",),
        read_only=False,
    )
]
