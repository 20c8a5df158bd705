"""A model names an agent as the console does, and traces name it as its code does."""

from sqlalchemy import select

from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.mcp.operations.operation import Call
from pilothouse.traces.store.interface import Label


def labels_meant(call: Call, agent: str | None) -> list[Label]:
    """Those of the agent with this slug or id, and those with it as their name. Empty if no agent has it."""
    if not agent:
        return []
    tenant_id = call.caller.tenant_id
    with call.evaluations.platform.database.read(tenant_id) as session:
        agent_id = session.scalar(select(Agent.id).where((Agent.slug == agent) | (Agent.id == agent)))
        if agent_id is None:
            return []
        owners = Owners.read(session)

    def is_meant(label: Label) -> bool:
        owner = owners.of(label.service, label.agent, label.action, label.agent_id)
        return label.agent == agent or (owner is not None and owner.id == agent_id)

    return list(filter(is_meant, call.evaluations.traces.store.labels(tenant_id)))
