"""Adding a server from the catalog."""

import asyncio
import hashlib
import shutil
import subprocess
from contextlib import suppress

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.core.errors import Conflict, Invalid, NotFound
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.catalog import CATALOG, FOLDER, CatalogEntry
from pilothouse.runs.mcp.schemas import NewServer, SavedServer
from pilothouse.runs.mcp.servers import connected, require_commands, save_new_server

# The first start downloads the server's package.
INSTALL_SECONDS = 120
_COMES_WITH = {"npx": "Node.js", "uvx": "uv", "git": "Git"}


async def launch_server(runs: Runs, caller: Caller, key: str) -> SavedServer:
    """A server that was added before is connected as it stands."""
    await asyncio.to_thread(_add_from_catalog, runs, caller, key)
    return await connected(runs, caller, key, INSTALL_SECONDS)


def _add_from_catalog(runs: Runs, caller: Caller, key: str) -> None:
    caller.require("manage_settings")
    if (entry := CATALOG.get(key)) is None:
        raise NotFound("The catalog has no such MCP server.")
    if entry.requires_credentials:
        needed = " and ".join(entry.credentials)
        raise Invalid(f"{entry.name} needs {needed}. Add it as a server with that value.", code="credentials_required")
    require_commands(runs, caller)
    require_execution(runs.platform.settings, caller)
    folder = _prepared_folder(runs, caller, entry)
    new = NewServer(
        key=key,
        name=entry.name,
        description=entry.description,
        command=entry.command,
        args=[argument.replace(FOLDER, folder) for argument in entry.args],
        env={name: value.replace(FOLDER, folder) for name, value in entry.env.items()},
    )
    with suppress(Conflict):
        save_new_server(runs, caller, new)
    caller.record_usage("execution")


def _prepared_folder(runs: Runs, caller: Caller, entry: CatalogEntry) -> str:
    for program in (str(entry.command), *entry.prepare[:1]):
        if shutil.which(program) is None:
            raise Invalid(
                f"{entry.name} needs {program}, which is not on the console's PATH. Install {_COMES_WITH[program]}.",
                code="command_missing",
            )
    tenant = hashlib.sha256(caller.tenant_id.encode()).hexdigest()[:16]
    folder = runs.platform.settings.data_dir / "mcp" / tenant / entry.key
    folder.mkdir(parents=True, exist_ok=True)
    if entry.prepare:
        subprocess.run(entry.prepare, cwd=folder, check=True, capture_output=True)
    return str(folder)
