"""Adding, changing, testing and removing a tenant's MCP servers."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution_enabled
from pilothouse.access.reach import require_machine
from pilothouse.access.scrubber import MASK, Scrubber
from pilothouse.agents.models import McpServer
from pilothouse.core.database import new_id
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.errors import Unreachable
from pilothouse.runs.mcp.schemas import ConnectionTest, NewServer, SavedServer, ServedTool, ServerChange
from pilothouse.runs.mcp.target import Target, forget_target, load_target, save_target, unmasked, values_for

MAX_SERVERS = 100
NO_SUCH_SERVER = "There is no such MCP server."


async def add_server(runs: Runs, caller: Caller, new: NewServer) -> SavedServer:
    """It is saved even if it cannot be reached: its `error` then says why."""
    await asyncio.to_thread(save_new_server, runs, caller, new)
    return await connected(runs, caller, new.key)


async def change_server(runs: Runs, caller: Caller, key: str, change: ServerChange) -> SavedServer:
    server = await asyncio.to_thread(_save_change, runs, caller, key, change)
    return view_of(server) if server.checked_at else await connected(runs, caller, key)


async def remove_server(runs: Runs, caller: Caller, key: str) -> None:
    await asyncio.to_thread(_delete, runs, caller, key)
    await runs.loop.run(runs.mcp.disconnect(caller.tenant_id, key))


async def test_server(runs: Runs, caller: Caller, key: str) -> ConnectionTest:
    await asyncio.to_thread(_require_managing, runs, caller, key)
    started, error, tools = time.perf_counter(), None, []
    try:
        await runs.loop.run(runs.mcp.list_tools(caller.tenant_id, key))
    except Unreachable as failure:
        error = str(failure)
    latency_ms = round((time.perf_counter() - started) * 1000, 1)
    if error is None:
        tools = [ServedTool(**tool) for tool in (await asyncio.to_thread(_read, runs, caller, key)).tools]
    return ConnectionTest(ok=error is None, error=error, latency_ms=latency_ms, tools=tools)


async def connected(runs: Runs, caller: Caller, key: str, start_seconds: float | None = None) -> SavedServer:
    """The server as it stands after one try to list its tools."""
    with suppress(Unreachable):
        await runs.loop.run(runs.mcp.list_tools(caller.tenant_id, key, start_seconds=start_seconds))
    return view_of(await asyncio.to_thread(_read, runs, caller, key))


def view_of(server: McpServer) -> SavedServer:
    return SavedServer(
        key=server.key,
        name=server.name,
        description=server.description,
        transport="http" if server.url else "stdio",
        url=server.url,
        command=server.command,
        args=server.args,
        header_names=server.value_names if server.url else [],
        env_names=[] if server.url else server.value_names,
        tools=[tool["name"] for tool in server.tools],
        error=server.error,
        checked_at=server.checked_at,
    )


def save_new_server(runs: Runs, caller: Caller, new: NewServer) -> None:
    caller.require("manage_settings")
    if new.command:
        require_commands(runs, caller)
    server = McpServer(id=new_id(), key=new.key, name=new.key, url=None, args=[])
    scrubber = runs.platform.vault.scrubber(caller.tenant_id)
    with _changing(runs, caller, new.key) as session:
        keys = session.scalars(select(McpServer.key)).all()
        if new.key in keys:
            raise Conflict(f"There is already an MCP server with the key {new.key}. Change it, or choose another key.")
        if len(keys) >= MAX_SERVERS:
            raise Invalid(f"There are {MAX_SERVERS} MCP servers already. Remove one first.")
        _apply(runs, session, server, Target(), new, scrubber)
        session.add(server)


def require_commands(runs: Runs, caller: Caller) -> None:
    caller.require("run_commands")
    require_machine(runs.platform.settings, caller.tenant_id)
    require_execution_enabled(runs.platform.settings)


def _save_change(runs: Runs, caller: Caller, key: str, change: ServerChange) -> McpServer:
    permitted = _require_managing(runs, caller, key)
    if change.about_stdio if permitted.url else change.about_http:
        raise Invalid("A server keeps its transport. To go from a url to a command or back, add another server.")
    scrubber = runs.platform.vault.scrubber(caller.tenant_id)
    with _changing(runs, caller, key) as session:
        if (server := session.get(McpServer, permitted.id)) is None:
            raise NotFound(NO_SUCH_SERVER)
        _apply(runs, session, server, load_target(runs.platform.vault, session, server), change, scrubber)
    return server


def _apply(
    runs: Runs, session: Session, server: McpServer, old: Target, change: ServerChange, scrubber: Scrubber
) -> None:
    target = _changed(server, old, change)
    own = Scrubber(target.credentials())
    if "name" in change.model_fields_set:
        server.name = scrubber.scrub(own.scrub(change.name or server.key))
    if "description" in change.model_fields_set:
        server.description = scrubber.scrub(own.scrub(change.description or "")) or None
    if target != old:
        server.url = target.masked_url(scrubber)
        server.command = target.command and scrubber.scrub(own.scrub(target.command))
        server.args = [scrubber.scrub(own.scrub(argument)) for argument in target.args]
        server.value_names = sorted(target.values)
        server.revision, server.error, server.checked_at = new_id(), None, None
        save_target(runs.platform.vault, session, server, target)


def _changed(server: McpServer, old: Target, change: ServerChange) -> Target:
    # A form sends back the masked text that it was given.
    hidden = dict(zip([server.url, server.command, *server.args], [old.url, old.command, *old.args], strict=True))

    def restored(text: str) -> str:
        return unmasked(hidden.get(text) or text)

    url = restored(change.url) if change.url else old.url
    values = values_for(url, old, change.headers or change.env)
    if change.args is None or change.args == server.args:
        args = old.args
    elif any(server.args.count(argument) > 1 and MASK.decode() in argument for argument in change.args):
        raise Invalid(f"Type the credentials again in place of {MASK.decode()}.")
    else:
        args = [restored(argument) for argument in change.args]
    return Target(url, restored(change.command) if change.command else old.command, args, values)


def _delete(runs: Runs, caller: Caller, key: str) -> None:
    caller.require("manage_settings")
    with _changing(runs, caller, key) as session:
        server = _find(session, key)
        forget_target(runs.platform.vault, session, server)
        session.delete(server)


def _require_managing(runs: Runs, caller: Caller, key: str) -> McpServer:
    caller.require("manage_settings")
    if (server := _read(runs, caller, key)).command:
        require_commands(runs, caller)
    return server


@contextmanager
def _changing(runs: Runs, caller: Caller, key: str) -> Iterator[Session]:
    with runs.platform.database.write(caller.tenant_id) as session:
        take_turn(session.connection(), f"mcp:{caller.tenant_id}")
        yield session
        runs.platform.events.publish(caller.tenant_id, "mcp_servers", key, session=session)


def _read(runs: Runs, caller: Caller, key: str) -> McpServer:
    with runs.platform.database.read(caller.tenant_id) as session:
        return _find(session, key)


def _find(session: Session, key: str) -> McpServer:
    if server := session.scalar(select(McpServer).where(McpServer.key == storable(key))):
        return server
    raise NotFound(NO_SUCH_SERVER)
