from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.metrics.agents import analytics, cards, history
from pilothouse.metrics.agents.schemas import AgentCards, AgentPage, AgentRunQuery, AgentRuns, Analytics, CardQuery
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api/agents", tags=["Agents"])


@router.get("")
def list_agents(traces: TracesDep, caller: CallerDep, query: Annotated[CardQuery, Query()]) -> AgentCards:
    return cards.list_cards(traces, caller, query)


@router.get("/{agent_id}")
def get_agent(traces: TracesDep, caller: CallerDep, agent_id: str) -> AgentPage:
    return cards.agent_page(traces, caller, agent_id)


@router.get("/{agent_id}/runs")
def list_agent_runs(
    traces: TracesDep, caller: CallerDep, agent_id: str, query: Annotated[AgentRunQuery, Query()]
) -> AgentRuns:
    return history.list_runs(traces, caller, agent_id, query)


@router.get("/{agent_id}/analytics")
def get_agent_analytics(
    traces: TracesDep, caller: CallerDep, agent_id: str, days: Annotated[int, Query(ge=1, le=365)] = 30
) -> Analytics:
    return analytics.agent_analytics(traces, caller, agent_id, days)
