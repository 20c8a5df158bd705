"""Which agent a reported trace counts for."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, load_only

from pilothouse.agents.models import Agent


def traced_names(agent: Agent) -> list[str]:
    """The host may run a declared agent itself, and those traces carry one of these but no id."""
    return list(dict.fromkeys(filter(None, (agent.agent_class_name, agent.name)))) if agent.declared_as else []


class Owners:
    def __init__(self, agents: Sequence[Agent]) -> None:
        self.by_id = {agent.id: agent for agent in agents}
        self.observed = {
            (agent.service_name, agent.agent_class_name, agent.action_name): agent
            for agent in agents
            if agent.status == "observed"
        }
        self.declared = {name: agent for agent in agents for name in traced_names(agent)}

    @classmethod
    def read(cls, session: Session) -> "Owners":
        """Leaves each agent's configuration unread."""
        names = (Agent.name, Agent.slug, Agent.service_name, Agent.agent_class_name, Agent.action_name)
        return cls(session.scalars(select(Agent).options(load_only(*names, Agent.status, Agent.declared_as))).all())

    def of(self, service: str | None, name: str, action: str | None, agent_id: str | None) -> Agent | None:
        """The trace store gives every trace an action, also one that reported none."""
        return (
            self.by_id.get(agent_id or "")
            or self.observed.get((service or None, name, action))
            or self.observed.get((service or None, name, None))
            or self.declared.get(name)
        )
