"""The writes. The list of servers carries their usage, so it is in `metrics.tools`."""

from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.runs.feature import RunsDep
from pilothouse.runs.mcp import servers
from pilothouse.runs.mcp.launching import launch_server
from pilothouse.runs.mcp.schemas import ConnectionTest, NewServer, ServerChange, ServerReply

router = APIRouter(prefix="/api/mcp_servers", tags=["MCP servers"])


@router.post("", status_code=201)
async def add_mcp_server(runs: RunsDep, caller: CallerDep, new: NewServer) -> ServerReply:
    return ServerReply(server=await servers.add_server(runs, caller, new))


@router.patch("/{key}")
async def change_mcp_server(runs: RunsDep, caller: CallerDep, key: str, change: ServerChange) -> ServerReply:
    return ServerReply(server=await servers.change_server(runs, caller, key, change))


@router.delete("/{key}", status_code=204)
async def remove_mcp_server(runs: RunsDep, caller: CallerDep, key: str) -> None:
    await servers.remove_server(runs, caller, key)


@router.post("/{key}/test")
async def test_mcp_server(runs: RunsDep, caller: CallerDep, key: str) -> ConnectionTest:
    return await servers.test_server(runs, caller, key)


@router.post("/{key}/launch", status_code=201)
async def launch_mcp_server(runs: RunsDep, caller: CallerDep, key: str) -> ServerReply:
    return ServerReply(server=await launch_server(runs, caller, key))
