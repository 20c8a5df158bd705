"""The sandboxes that an agent has, or could have, as MCP servers."""

import asyncio
from typing import Any, NamedTuple

from sqlalchemy import select

from pilothouse.access.scrubber import scrubbed
from pilothouse.core.database import now
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.feature import Runs
from pilothouse.runs.sandboxed.choosing import UsedSandbox
from pilothouse.sandboxes.models import KEY_PREFIX, Sandbox

# A page waits for the answer.
LISTING_SECONDS = 3


class SandboxServer(NamedTuple):
    name: str
    tools: dict[str, dict[str, Any]]
    error: str | None = None


def sandbox_servers(runs: Runs, tenant_id: str, keys: list[str]) -> dict[str, SandboxServer]:
    """By key: those that are ready, and those among `keys`. It blocks while it asks each for its tools."""
    ids = [key.removeprefix(KEY_PREFIX) for key in keys if key.startswith(KEY_PREFIX)]
    wanted = ((Sandbox.status == "ready") & (Sandbox.expires_at > now())) | Sandbox.id.in_(ids)
    with runs.platform.database.read(tenant_id) as session:
        found = session.scalars(select(Sandbox).where(wanted).order_by(Sandbox.created_at)).all()
    scrubber = runs.platform.vault.scrubber(tenant_id)

    async def ask(sandbox: Sandbox) -> SandboxServer:
        name = f"Sandbox {UsedSandbox.of(sandbox)}"
        try:
            tools = await asyncio.wait_for(runs.runtimes.list_tools(tenant_id, sandbox.id), LISTING_SECONDS)
        except RunFailure as failure:
            return SandboxServer(name, {}, failure.message)
        except TimeoutError:
            return SandboxServer(name, {}, f"It did not list its tools within {LISTING_SECONDS} seconds.")
        return SandboxServer(name, scrubbed({tool.name: tool.model_dump() for tool in tools}, scrubber))

    async def ask_all() -> list[SandboxServer]:
        return await asyncio.gather(*map(ask, found))

    return dict(zip([sandbox.server_key for sandbox in found], runs.loop.wait_for(ask_all()), strict=True))
