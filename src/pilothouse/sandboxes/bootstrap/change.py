"""The whole change that gives a checkout its console, worked out before a byte is written."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from packaging.requirements import Requirement

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.bootstrap.conflicts import require_no_conflict
from pilothouse.sandboxes.bootstrap.dependency import add_dependency, declaring_files
from pilothouse.sandboxes.bootstrap.edits import Edit
from pilothouse.sandboxes.bootstrap.mounting import (
    MAKES_CONSOLE,
    console_module,
    has_superusers,
    module_beside,
    mounted,
)
from pilothouse.sandboxes.bootstrap.sites import find_sites
from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.guest.pythons import require_new_python
from pilothouse.sandboxes.guest.sources import Sources

NO_PROJECT = "There is no pyproject.toml, requirements.txt, Pipfile or setup.py, so this is not a Python app."
NO_APP = (
    "No app was found: no top-level FastAPI(), Flask() or Django application, and no factory that makes one "
    "without arguments."
)
NO_DJANGO_APP = "This Django project has no wsgi.py or asgi.py with an `application`, on which to mount the console."
FOR_SUPERUSERS = "The console lets in signed-in superusers and its own API keys, and answers 401 to anyone else."
FOR_KEYS = "The console answers 401 to all but its own API keys, and starts with none."
UNTIL_LOCKED = "Until then, an install from that file lacks Pilothouse, and the app runs without its console."


@dataclass(frozen=True)
class Change:
    # What is still to do. One that was cut off is finished by the next.
    edits: list[Edit]
    # Every file that it touches, done or not.
    paths: list[PurePosixPath]
    console_file: PurePosixPath
    access: str
    lock_advice: str | None


def plan_change(sources: Sources, layout: Layout, requirement: Requirement, *, above: int = 0) -> Change:
    """Raises `Invalid`, with the reason, for an app that it cannot work out. `above` counts folders to the root."""
    if (project := layout.project) is None:
        raise Invalid(NO_PROJECT)
    require_new_python(project)
    if not (layout.entry and layout.framework and (sites := find_sites(sources, layout, layout.entry))):
        raise Invalid(NO_DJANGO_APP if layout.manage_py else NO_APP)
    require_no_conflict(sources, project)
    dependency, console_file = add_dependency(sources, project, requirement), module_beside(sites[0])
    for_superusers = layout.framework == "django" and has_superusers(sources, layout.folder)
    bare = [site for site in sites if not MAKES_CONSOLE.search(sources.text(site.file))]
    if len(bare) < len(sites) and console_file not in sources:
        bare = []  # The team has mounted one by hand.
    edits = [mounted(sources, site, is_installed=dependency.is_certain) for site in bare]
    if bare and console_file not in sources:
        edits.insert(0, console_module(sources, sites[0], above, for_superusers=for_superusers))
    return Change(
        edits=[*edits, *dependency.edits],
        paths=[console_file, *(site.file for site in sites), *declaring_files(sources, project)],
        console_file=console_file,
        access=f"{FOR_SUPERUSERS if for_superusers else FOR_KEYS} `auth` in {console_file} decides that.",
        lock_advice=dependency.lock_advice and f"{dependency.lock_advice} {UNTIL_LOCKED}",
    )


def apply_change(change: Change, checkout: Path) -> None:
    """All of it or none."""
    with ExitStack() as undoing:
        for edit in change.edits:
            path = checkout / edit.path
            if path.is_symlink() or (path.read_bytes() if path.exists() else None) != edit.before:
                raise Invalid(f"{edit.path} is a link, or has changed meanwhile. Nothing was written.")
            try:
                _put(path, edit.after)
            except OSError as error:
                raise Invalid(f"Cannot write {edit.path}: {error.strerror}. Nothing was changed.") from None
            undoing.callback(_put, path, edit.before)
        undoing.pop_all()


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
        return
    draft = path.with_name(f".{path.name}.pilothouse")
    try:
        with draft.open("xb") as file:
            file.write(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
