"""The Tools page and the MCP Services page."""

from collections import Counter
from typing import get_args

from pilothouse.access.caller import Caller
from pilothouse.agents.configuration import choice_of
from pilothouse.core.errors import NotFound
from pilothouse.metrics.period import percent
from pilothouse.metrics.tools.inventory import Inventory
from pilothouse.metrics.tools.schemas import (
    ServerList,
    ServerPage,
    ServerRow,
    ServerStatus,
    ServerSummary,
    ToolList,
    ToolQuery,
    ToolRow,
    ToolSummary,
)
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.catalog import CATALOG
from pilothouse.runs.mcp.schemas import SavedServer
from pilothouse.runs.mcp.servers import NO_SUCH_SERVER, view_of

STATUSES: list[ServerStatus] = list(get_args(ServerStatus))


def list_tools(runs: Runs, caller: Caller, query: ToolQuery) -> ToolList:
    inventory = Inventory(runs, caller, query.hours)
    tools = [row for row in inventory.rows if _matches(row, query)]
    calls, errors = sum(row.calls for row in tools), sum(row.errors for row in tools)
    with_tools = {row.mcp_server for row in inventory.rows}
    return ToolList(
        window_hours=inventory.stretch.hours,
        since=inventory.stretch.since,
        tools=tools,
        servers=[server for server in _server_rows(inventory) if server.key in with_tools],
        summary=ToolSummary(
            total_tools=len(tools),
            active_tools=sum(not row.unused for row in tools),
            unused_tools=sum(row.unused for row in tools),
            total_calls=calls,
            total_errors=errors,
            error_rate=percent(errors, calls),
            mcp_servers=len({row.mcp_server for row in tools} - {None}),
        ),
        sources=inventory.sources(),
        origins=inventory.origins(),
    )


def list_servers(runs: Runs, caller: Caller, hours: int) -> ServerList:
    inventory = Inventory(runs, caller, hours)
    servers = _server_rows(inventory)
    statuses = Counter(server.status for server in servers)
    return ServerList(
        window_hours=inventory.stretch.hours,
        since=inventory.stretch.since,
        servers=servers,
        catalog=list(CATALOG.values()),
        statuses=STATUSES,
        summary=ServerSummary(
            total=len(servers),
            saved=sum(server.saved for server in servers),
            total_calls=sum(server.calls for server in servers),
            total_errors=sum(server.errors for server in servers),
            **{status: statuses[status] for status in STATUSES},
        ),
    )


def get_server(runs: Runs, caller: Caller, key: str, hours: int) -> ServerPage:
    inventory = Inventory(runs, caller, hours)
    if (server := next((row for row in _server_rows(inventory) if row.key == key), None)) is None:
        raise NotFound(NO_SUCH_SERVER)
    tools = [row for row in inventory.rows if row.mcp_server == key]
    listed = {row.base_name for row in tools}
    tools += [inventory.idle_row(key, name) for name in server.tools if name not in listed]
    return ServerPage(window_hours=inventory.stretch.hours, since=inventory.stretch.since, server=server, tools=tools)


def _matches(row: ToolRow, query: ToolQuery) -> bool:
    text = f"{row.name}\n{row.description or ''}\n{row.mcp_server or ''}".casefold()
    return (
        query.origin in ("", "all", row.origin)
        and query.server in ("", row.mcp_server)
        and all(word in text for word in query.q.casefold().split())
    )


def _server_rows(inventory: Inventory) -> list[ServerRow]:
    setup = inventory.setup
    tools: dict[str, list[ToolRow]] = {key: [] for key in (*setup.servers, *CATALOG)}
    listed_by: dict[str, set[str]] = {}
    for agent in setup.agents:
        for key, _ in map(choice_of, agent.mcp_servers):
            listed_by.setdefault(key, set()).add(agent.name)
            tools.setdefault(key, [])
    for row in inventory.rows:
        if row.mcp_server:
            tools.setdefault(row.mcp_server, []).append(row)
    rows = [_server_row(inventory, key, own, sorted(listed_by.get(key, ()))) for key, own in tools.items()]
    return sorted(rows, key=lambda row: (STATUSES.index(row.status), -row.calls))


def _server_row(inventory: Inventory, key: str, tools: list[ToolRow], configured_by: list[str]) -> ServerRow:
    saved, entry = inventory.setup.servers.get(key), CATALOG.get(key)
    view = view_of(saved) if saved else _unsaved(key)
    names = list(dict.fromkeys([*view.tools, *(row.base_name for row in tools)]))
    calls = sum(row.calls for row in tools)
    return ServerRow(
        **view.model_dump(exclude={"tools"}),
        tools=names,
        tool_count=len(names),
        saved=saved is not None,
        known=entry is not None,
        categories=entry.categories if entry else [],
        docs_url=entry.docs_url if entry else None,
        first_party=bool(entry and entry.first_party),
        requires_credentials=bool(entry and entry.requires_credentials),
        launchable=bool(entry and not entry.requires_credentials),
        status="active" if calls else "configured" if configured_by else "available" if entry else "idle",
        calls=calls,
        errors=sum(row.errors for row in tools),
        agents=sorted({agent for row in tools for agent in row.agents}),
        configured_by=configured_by,
        last_seen=max((row.last_seen for row in tools if row.last_seen), default=None),
    )


def _unsaved(key: str) -> SavedServer:
    """One that only the catalog, traces or an agent tell of."""
    entry = CATALOG.get(key)
    return SavedServer(
        key=key,
        name=entry.name if entry else key,
        description=entry.description if entry else None,
        transport=None if entry is None else "http" if entry.url else "stdio",
        url=entry.url if entry else None,
        command=entry.command if entry else None,
        args=entry.args if entry else [],
        header_names=[],
        env_names=[],
        tools=entry.tools if entry else [],
        error=None,
        checked_at=None,
    )
