"""A model names an agent as the console does, and traces name it as its code does."""

from typing import Any

from sqlalchemy import bindparam, select

from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.core.database import table_of
from pilothouse.mcp.operations.operation import Call
from pilothouse.traces.store.interface import Label

# Built once and read as plain rows, since the ORM would take longer than the search that this is for.
_AGENTS = table_of(Agent)
_NAMES = select(
    *_AGENTS.c["id", "slug", "name", "service_name", "agent_class_name", "action_name", "status", "declared_as"]
).where(_AGENTS.c.tenant_id == bindparam("tenant"))


def labels_meant(call: Call, agent: str | None) -> list[Label]:
    """The requests of the agent with this slug or id, and those with it as their name. Empty if no agent has it."""
    if not agent:
        return []
    tenant_id = call.caller.tenant_id
    with call.evaluations.platform.database.read(tenant_id) as session:
        agents: list[Any] = list(session.connection().execute(_NAMES, {"tenant": tenant_id}))
    if (meant := next((each for each in agents if agent in (each.slug, each.id)), None)) is None:
        return []
    owners = Owners(agents)
    return [
        label
        for label in call.evaluations.traces.store.labels(tenant_id)
        if label.kind == "request"
        and (label.agent == agent or owners.of(label.service, label.agent, label.action, label.agent_id) is meant)
    ]
