"""Whether this process runs inside a local sandbox."""

import os
from hashlib import sha256
from pathlib import Path

WORKSPACE_VARIABLE = "PILOTHOUSE_SANDBOX_WORKSPACE"
# From a checkout's root: the files that declare what the App assistant may read.
TOOLS_FOLDER = ".pilothouse/tools"
MCP_ONLY_VARIABLE = "PILOTHOUSE_SANDBOX_MCP_ONLY"


def sandbox_workspace() -> Path | None:
    path = os.environ.get(WORKSPACE_VARIABLE)
    return Path(path).resolve() if path else None


def serves_mcp_only() -> bool:
    return bool(os.environ.get(MCP_ONLY_VARIABLE))


def data_dir_in(workspace: Path, asked_for: str | Path | None) -> Path:
    """Stands in for a data folder that an app names, which on this machine may be that of its real console."""
    path = Path(asked_for or workspace / "data" / "console").expanduser().resolve()
    return path if path.is_relative_to(workspace) else workspace / "data" / sha256(bytes(path)).hexdigest()[:8]
