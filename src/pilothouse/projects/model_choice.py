"""The model that a project's agents run on, with the organization's credentials."""

from typing import NamedTuple

from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent
from pilothouse.agents.providers.connections import list_models
from pilothouse.agents.providers.credentials import configured_providers
from pilothouse.llm.endpoints import BUILT_IN
from pilothouse.projects.models import Project
from pilothouse.projects.records import agent_of
from pilothouse.runs.owned import owned_agent_id

# The providers whose models are known without asking.
MAKERS = ("anthropic", "openai", "openrouter")


class Model(NamedTuple):
    provider: str
    model: str


def first_model(platform: Platform, tenant_id: str) -> Model | None:
    """It may ask a host, so call it outside a write."""
    configured = configured_providers(platform, tenant_id)
    for provider in dict.fromkeys([*(name for name in MAKERS if name in configured), *configured]):
        if provider in MAKERS:
            return Model(provider, BUILT_IN[provider].models[0])
        served = list_models(platform, platform.own_caller(tenant_id), provider).models
        if model := next((name for name in served if "embed" not in name.lower()), None):
            return Model(provider, model)
    return None


def owned_agent_model(platform: Platform, project: Project, agent_key: str) -> Model | None:
    """For the explorer or the setup assistant: its own once a person has edited it, or else the evaluated agent's."""
    with platform.database.read(project.tenant_id) as session:
        own, target = session.get(Agent, owned_agent_id(agent_key)), agent_of(session, project)
    configured = configured_providers(platform, project.tenant_id)
    for agent in (own if own and own.version_number > 1 else None, target):
        if agent and agent.provider in configured:
            return Model(agent.provider, agent.model)
    return first_model(platform, project.tenant_id)
