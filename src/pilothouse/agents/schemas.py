from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

AgentStatus = Literal["draft", "active", "archived", "observed"]


class AgentSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    slug: str
    description: str | None
    status: AgentStatus
    provider: str
    model: str
    instructions: str | None
    tools: list[str]
    service_name: str | None
    agent_class_name: str | None
    action_name: str | None
    source: str | None
    first_observed_at: datetime | None
    last_observed_at: datetime | None
    created_at: datetime
    updated_at: datetime


class AgentListMeta(BaseModel):
    total: int


class AgentList(BaseModel):
    agents: list[AgentSummary]
    meta: AgentListMeta
