"""`pilothouse init`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.terminal import print_painted_diff, remark, visible
from pilothouse.core.errors import Invalid


def init(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="The repository's root.")] = Path(),
    yes: Annotated[bool, Option("--yes", "-y", help="Make the change without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the change.")] = False,
    requirement: Annotated[
        str | None,
        Option(envvar="PILOTHOUSE_BOOTSTRAP_REQUIREMENT", help="The dependency to add. Default: this very Pilothouse."),
    ] = None,
) -> None:
    """Mount the console in your FastAPI, Django or Flask app. It shows the change first, and runs none of your code."""
    from pilothouse.sandboxes.bootstrap.change import apply_change
    from pilothouse.sandboxes.bootstrap.folders import diff_of, plan_folder
    from pilothouse.sandboxes.bootstrap.mounting import MOUNT_PATH
    from pilothouse.sandboxes.bootstrap.origin import published_requirement

    wanted = published_requirement(requirement)
    try:
        change = plan_folder(folder, wanted, _root_of(folder))
    except Invalid as refusal:
        raise CommandError(f"{refusal.message} Nothing was changed.{_print_starter(folder)}") from None
    if change is None:
        return remark("This app has its console already. Nothing was changed.")
    print_painted_diff(diff_of(change))
    sys.stdout.flush()
    if dry_run:
        return None
    if not (yes or _is_agreed()):
        raise CommandError("Nothing was changed.")
    apply_change(change, folder)
    remark(f"The console is mounted at {MOUNT_PATH}. {change.access}")
    return remark(change.lock_advice or "Install the app's dependencies again, and start it as you usually do.")


def _root_of(folder: Path) -> Path:
    """From the folder to its repository's root, where `.pilothouse` belongs."""
    here = folder.resolve()
    return Path(os.path.relpath(next((each for each in (here, *here.parents) if (each / ".git").exists()), here), here))


def _is_agreed() -> bool:
    if sys.stdin.isatty():
        return confirm("Make this change?", err=True)
    if not (answer := sys.stdin.readline().strip().lower()):
        raise BadCommand("Nothing was changed. There is no terminal to ask on: add --yes to make this change.")
    return answer in ("y", "yes")


def _print_starter(folder: Path) -> str:
    from pilothouse.sandboxes.bootstrap.preflight import preflight
    from pilothouse.sandboxes.guest.sources import FolderTree, Sources

    if not (starter := preflight(Sources(FolderTree(folder))).sandbox_yml):
        return ""
    print(visible(starter, keep="\n"), flush=True)
    return " To boot it in a sandbox all the same, start from the file above."
