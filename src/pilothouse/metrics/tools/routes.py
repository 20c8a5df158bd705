from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.metrics.tools import listing
from pilothouse.metrics.tools.roster import tool_roster
from pilothouse.metrics.tools.schemas import Roster, ServerList, ServerPage, ToolList, ToolQuery, WindowQuery
from pilothouse.runs.feature import RunsDep

router = APIRouter()

Hours = Annotated[WindowQuery, Query()]


@router.get("/api/tools", tags=["Tools"])
def list_tools(runs: RunsDep, caller: CallerDep, query: Annotated[ToolQuery, Query()]) -> ToolList:
    return listing.list_tools(runs, caller, query)


@router.get("/api/tool_roster", tags=["Tools"])
def get_blank_tool_roster(runs: RunsDep, caller: CallerDep) -> Roster:
    return tool_roster(runs, caller, None, WindowQuery().hours)


@router.get("/api/agents/{agent_id}/tool_roster", tags=["Tools"])
def get_tool_roster(runs: RunsDep, caller: CallerDep, agent_id: str, window: Hours) -> Roster:
    return tool_roster(runs, caller, agent_id, window.hours)


@router.get("/api/mcp_servers", tags=["MCP servers"])
def list_mcp_servers(runs: RunsDep, caller: CallerDep, window: Hours) -> ServerList:
    return listing.list_servers(runs, caller, window.hours)


@router.get("/api/mcp_servers/{key}", tags=["MCP servers"])
def get_mcp_server(runs: RunsDep, caller: CallerDep, key: str, window: Hours) -> ServerPage:
    return listing.get_server(runs, caller, key, window.hours)
