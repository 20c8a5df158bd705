"""A tenant's MCP servers, and their tools as the agent loop sees them."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.access.reach import MACHINE_IS_OFF, may_reach_machine
from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import DeclaredTool, McpServer
from pilothouse.core.database import NO_TENANT, now
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.mcp.errors import Unreachable
from pilothouse.runs.mcp.naming import is_sandboxed, offered_names
from pilothouse.runs.mcp.pool import Pool, Reach, load_sdk
from pilothouse.runs.mcp.schemas import ServedTool
from pilothouse.runs.mcp.target import load_target
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError
from pilothouse.telemetry.values import shortened

MAX_ERROR = 1500


class McpClients:
    """For the runs' loop alone."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self.pool = Pool(platform.settings)

    async def tools_for(self, tenant_id: str, entries: Sequence[str | dict[str, Any]]) -> list[Tool]:
        choices = {key: chosen for key, chosen in map(choice_of, entries) if chosen != [] and not is_sandboxed(key)}
        if not choices:
            return []
        lists = await asyncio.gather(*(self._served_to_run(tenant_id, key) for key in choices))
        served = [
            (key, tool)
            for (key, chosen), tools in zip(choices.items(), lists, strict=True)
            for tool in tools
            if chosen is None or tool.name in chosen
        ]
        declared = await asyncio.to_thread(self._declared_names)
        names = offered_names([(key, tool.name) for key, tool in served], declared)
        return [
            Tool(
                name=name,
                description=tool.description,
                parameters=tool.parameters,
                call=partial(self._call, key, tool.name),
                read_only=tool.read_only,
                server=key,
                served_as=tool.name,
            )
            for name, (key, tool) in zip(names, served, strict=True)
        ]

    async def list_tools(self, tenant_id: str, key: str, *, start_seconds: float | None = None) -> list[ServedTool]:
        """Asks the server itself, and keeps its answer or its failure for the pages to show."""
        server, reach = await self._find(tenant_id, key)
        try:
            tools = await self.pool.list_tools(reach, start_seconds)
        except Unreachable as failure:
            raise Unreachable(await asyncio.to_thread(self._record, server, None, str(failure))) from None
        await asyncio.to_thread(self._record, server, tools, None)
        return tools

    async def disconnect(self, tenant_id: str, key: str) -> None:
        self.pool.disconnect(tenant_id, key)

    async def _served_to_run(self, tenant_id: str, key: str) -> list[ServedTool]:
        try:
            return await self.list_tools(tenant_id, key)
        except Unreachable as failure:
            raise RunFailure(f"The MCP server {key} is not available. {failure}", "mcp_unavailable") from None

    async def _call(self, key: str, name: str, ctx: ToolContext, arguments: dict[str, Any]) -> Any:
        try:
            # Read again, as another process may have changed or removed the server since the run began.
            _, reach = await self._find(ctx.tenant_id, key)
            return await (await self.pool.opened(reach)).call(name, arguments)
        except Unreachable as failure:
            raise ToolError(f"The MCP server {key} is not available, so this call did not run. {failure}") from None

    async def _find(self, tenant_id: str, key: str) -> tuple[McpServer, Reach]:
        found = await asyncio.to_thread(self._read, tenant_id, key)
        if found and (found[0].url or may_reach_machine(self._platform.settings, tenant_id)):
            return found
        await self.disconnect(tenant_id, key)
        if found:  # It was saved while the tenant was trusted.
            raise Unreachable(MACHINE_IS_OFF)
        raise Unreachable("It is not set up here. Add it under MCP Services, or take it off the agent.")

    def _read(self, tenant_id: str, key: str) -> tuple[McpServer, Reach] | None:
        load_sdk()
        with self._platform.database.read(tenant_id) as session:
            if (server := session.scalar(select(McpServer).where(McpServer.key == key))) is None:
                return None
            return server, Reach(tenant_id, key, server.revision, load_target(self._platform.vault, session, server))

    def _declared_names(self) -> set[str]:
        with self._platform.database.read(NO_TENANT) as session:
            return set(session.scalars(select(DeclaredTool.name)))

    def _record(self, server: McpServer, tools: list[ServedTool] | None, error: str | None) -> str | None:
        """Writes only what is news, since every run comes by here. Gives the error as it may be shown."""
        scrubber = self._platform.vault.scrubber(server.tenant_id)
        error = error and shortened(scrubbed(error, scrubber), MAX_ERROR)
        listed = server.tools if tools is None else [tool.model_dump() for tool in tools]
        if listed != server.tools:
            listed = scrubbed(listed, scrubber)
        if server.checked_at is None or (listed, error) != (server.tools, server.error):
            with self._platform.database.write(server.tenant_id) as session:
                same = select(McpServer).where(McpServer.id == server.id, McpServer.revision == server.revision)
                if row := session.scalar(same):
                    row.tools, row.error, row.checked_at = listed, error, now()
                    self._platform.events.publish(server.tenant_id, "mcp_servers", server.key, session=session)
        return error
