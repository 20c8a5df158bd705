"""The one tool that is the assistant's own. It checks a draft, and saves nothing."""

from typing import Annotated

from pydantic import Field
from pydantic_ai import ToolDefinition

from pilothouse.agents.configuration import Instructions, Name, ToolNames
from pilothouse.agents.providers.credentials import provider_names, user_of
from pilothouse.agents.records import available_tools
from pilothouse.agents.schemas import CAPABILITY_FUNCTIONS, AgentFields, AgentName
from pilothouse.assistant.availability import DEMO_PROVIDER
from pilothouse.assistant.schemas import AgentDraft, AssistantQuestion
from pilothouse.core.errors import Invalid
from pilothouse.core.text import Text
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Arguments, Call
from pilothouse.mcp.operations.performing import checked
from pilothouse.mcp.operations.schemas import input_schema

TITLE = "Draft an agent"


class _Proposal(Arguments):
    name: AgentName
    description: Annotated[Text, Field(max_length=2_000)] | None = None
    instructions: Instructions
    tools: ToolNames = Field([], description=f"From {', '.join(CAPABILITY_FUNCTIONS)}, or tools that the app declares")
    provider: Name | None = Field(None, description="With model. Leave both out unless the user names one")
    model: Name | None = None


DEFINITION = ToolDefinition(
    name="agent_draft_propose",
    description="Offers the user a draft of a new agent, to review in the builder. It saves and runs nothing.",
    parameters_json_schema=input_schema(_Proposal),
    strict=False,
)


def propose(call: Call, question: AssistantQuestion, arguments: dict[str, object]) -> AgentDraft:
    platform, caller, given = call.evaluations.platform, call.caller, checked(_Proposal, arguments)
    tools, providers = available_tools(platform.database), provider_names(platform, caller.tenant_id, user_of(caller))
    if unknown := [name for name in given.tools if name not in tools]:
        raise Invalid(f"tools: There is no tool named {unknown[0]}. Choose from {', '.join(tools[:200])}.")
    if given.provider and not (given.provider in providers and given.model):
        raise Invalid(f"provider: Choose from {', '.join(providers)}, and name a model with it.")
    usual = AgentFields() if question.provider == DEMO_PROVIDER.provider else question
    fields = {"provider": usual.provider, "model": usual.model, "description": None}
    return AgentDraft(**masked(call, fields | given.model_dump(exclude_none=True)))
