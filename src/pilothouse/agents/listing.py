from pydantic import BaseModel
from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.schemas import AgentStatus, AgentSummary
from pilothouse.core.database import Database


class AgentListMeta(BaseModel):
    total: int


class AgentList(BaseModel):
    agents: list[AgentSummary]
    meta: AgentListMeta


def list_agents(database: Database, caller: Caller, status: AgentStatus | None = None) -> AgentList:
    """The most recently changed or seen come first."""
    caller.require_scope("traces:read")
    query = select(Agent).order_by(Agent.updated_at.desc(), Agent.id)
    with database.read(caller.tenant_id) as session:
        rows = session.scalars(query.where(Agent.status == status) if status else query)
        agents = [AgentSummary.model_validate(row) for row in rows]
    return AgentList(agents=agents, meta=AgentListMeta(total=len(agents)))
