"""Reaches the MCP server of a sandbox's app. Its address and token are read for each use, and kept nowhere."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from pilothouse.access.scrubber import scrubbed
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.runs.errors import SANDBOX_REFUSED, RunFailure
from pilothouse.runs.mcp.clients import MAX_ERROR
from pilothouse.runs.mcp.errors import Unreachable
from pilothouse.runs.mcp.pool import Pool, Reach, load_sdk
from pilothouse.runs.mcp.schemas import ServedTool
from pilothouse.runs.mcp.target import Target
from pilothouse.runs.sandboxed.choosing import NO_SUCH_SANDBOX
from pilothouse.runs.sandboxed.protocol import META
from pilothouse.runs.tools.tool import ToolError
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import KEY_PREFIX
from pilothouse.sandboxes.records import find_sandbox, runtime_address
from pilothouse.telemetry.values import shortened

if TYPE_CHECKING:
    from pilothouse.runs.mcp.connection import Connection

Reply = TypeVar("Reply", bound=BaseModel)


class Runtimes:
    """For the runs' loop alone. Each method raises RunFailure if the sandbox is not there to be used."""

    def __init__(self, sandboxes: Sandboxes, pool: Pool) -> None:
        self._sandboxes, self._platform, self._pool = sandboxes, sandboxes.platform, pool

    async def list_tools(self, tenant_id: str, sandbox_id: str) -> list[ServedTool]:
        async with self._reaching(tenant_id, sandbox_id, "could not list its tools") as reach:
            return await self._pool.list_tools(reach)

    async def call(
        self, tenant_id: str, sandbox_id: str, name: str, arguments: dict[str, Any], context: BaseModel | None = None
    ) -> Any:
        async with self._reaching(tenant_id, sandbox_id, "could not be reached") as reach:
            connection: Connection = await self._pool.opened(reach)
            return await connection.call(name, arguments, context and {META: context.model_dump(mode="json")})

    async def ask(self, tenant_id: str, sandbox_id: str, name: str, request: BaseModel, shape: type[Reply]) -> Reply:
        """One of the protocol's own tools. The reply has the tenant's secrets masked."""
        try:
            reply = await self.call(tenant_id, sandbox_id, name, request.model_dump(mode="json"))
            return shape.model_validate(await self._masked(tenant_id, reply))
        except (ToolError, ValidationError) as error:
            raise await self._failure(tenant_id, sandbox_id, f"could not run its agent. {error}") from None

    @asynccontextmanager
    async def _reaching(self, tenant_id: str, sandbox_id: str, trouble: str) -> AsyncIterator[Reach]:
        try:
            reach = await asyncio.to_thread(self._read, tenant_id, sandbox_id)
        except (Invalid, NotFound) as error:
            self._pool.disconnect(tenant_id, KEY_PREFIX + sandbox_id)
            message = NO_SUCH_SANDBOX if isinstance(error, NotFound) else error.message
            raise RunFailure(message, SANDBOX_REFUSED) from None
        try:
            yield reach
        except Unreachable as failure:
            raise await self._failure(tenant_id, sandbox_id, f"{trouble}. {failure}") from None

    def _read(self, tenant_id: str, sandbox_id: str) -> Reach:
        load_sdk()
        with self._platform.database.read(tenant_id) as session:
            sandbox = find_sandbox(session, sandbox_id)
            url, token = runtime_address(self._platform, session, sandbox)
        url = self._sandboxes.reachable(sandbox, url)
        target = Target(url, values={"Authorization": f"Bearer {token}"} if token else {}, is_sandbox=True)
        return Reach(tenant_id, sandbox.server_key, str(sandbox.generation), target)

    async def _failure(self, tenant_id: str, sandbox_id: str, what: str) -> RunFailure:
        message = await self._masked(tenant_id, f"The sandbox {sandbox_id[:8]} {what}")
        return RunFailure(shortened(message, MAX_ERROR), SANDBOX_REFUSED)

    async def _masked(self, tenant_id: str, value: Any) -> Any:
        return await asyncio.to_thread(lambda: scrubbed(value, self._platform.vault.scrubber(tenant_id)))
