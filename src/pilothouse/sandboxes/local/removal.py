"""Ends a sandbox's processes, drops its databases and removes its workspace. Cut off anywhere, it can run again."""

import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from pilothouse.sandboxes.databases.postgres import drop_databases
from pilothouse.sandboxes.local import processes
from pilothouse.sandboxes.local.state import Terminated, boot_lock, changing
from pilothouse.sandboxes.local.workspace import Workspace

logger = logging.getLogger(__name__)

BOOT_GIVES_UP_SECONDS = 90


def remove(workspace: Workspace) -> bool:
    if not workspace.path.exists():
        return processes.stop(workspace)
    with suppress(Terminated), changing(workspace) as state:
        state.is_ending = True
    try:
        # A boot that is under way fails once its processes end, and then lets go of the lock.
        if processes.stop(workspace):
            with boot_lock(workspace, BOOT_GIVES_UP_SECONDS):
                drop_databases(workspace)
                _delete(workspace)
    except (Terminated, FileNotFoundError):
        pass  # Another process got there first.
    except OSError as error:
        logger.warning("The workspace %s could not be removed: %r", workspace.path, error)
    if workspace.path.exists():
        logger.warning("Something of the sandbox %s is left. The reaper will try again.", workspace.sandbox_id)
    return not workspace.path.exists()


def _delete(workspace: Workspace) -> None:
    """`state.json` outlasts the folders, as it is what the reaper finds a workspace by."""
    for folder in workspace.path.iterdir():
        if folder.is_dir() and not folder.is_symlink():
            try:
                shutil.rmtree(folder)
            except PermissionError:
                _make_writable(folder)
                shutil.rmtree(folder)
    workspace.state.unlink(missing_ok=True)
    # A reader may make a lock file meanwhile.
    for _ in range(3):
        shutil.rmtree(workspace.path, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
