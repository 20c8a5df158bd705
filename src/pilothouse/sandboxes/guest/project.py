"""Which folder of a repository is the Python project, and how it declares its packages."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.sources import Sources

Manager = Literal["uv", "poetry", "pyproject", "requirements", "pipenv", "setuptools"]

FRAMEWORKS = frozenset(["fastapi", "starlette", "django", "flask", "wagtail"])
MOST_FOLDERS = 6
MOST_REQUIREMENTS_FILES = 6
_MOST_LISTED = 50
_DECLARING_FILE = r"pyproject\.toml|Pipfile|setup\.py|requirements[\w.-]*\.txt"
# A sandbox boots the development settings, which often import what only the development file lists.
_BASE_FILES = ("requirements.txt", "requirements/base.txt", "requirements/common.txt")
_PRODUCTION_FILES = [f"requirements{joint}{name}.txt" for name in ("production", "prod") for joint in "/-_."]
_DEVELOPMENT_FILES = [f"requirements{joint}{name}.txt" for name in ("local", "dev", "development") for joint in "/-_."]
_INCLUDE = re.compile(r"^\s*(?:-r|--requirement)[ =]*(\S+)", re.MULTILINE)
_MADE_BY = re.compile(r"using Django (\d+\.\d+)")
_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?")


@dataclass(frozen=True)
class Project:
    folder: PurePosixPath
    manager: Manager
    # What is given to the installer: a pyproject.toml, a Pipfile, a setup.py, or requirements files.
    files: tuple[PurePosixPath, ...]
    lock: PurePosixPath | None
    # What it asks for itself, by normalised name, each with its extras.
    dependencies: dict[str, set[str]]
    # As pyproject.toml bounds it, in its own notation, and as .python-version pins it.
    requires_python: str | None
    python_version: str | None
    # What it is taken to need, where its requirements file does not exist yet.
    implied: tuple[str, ...] = ()


def find_project(sources: Sources) -> Project | None:
    """The one that depends on Pilothouse, or else on a web framework, or else the nearest to the root."""
    split = sources.matching(r".+\.txt", inside="requirements", most=_MOST_LISTED)
    holders = [
        path.parent for path in (*sources.matching(_DECLARING_FILE, most=_MOST_LISTED), *(p.parent for p in split))
    ]
    folders = sorted(set(holders), key=lambda folder: (len(folder.parts), folder))
    projects: list[Project] = []
    for folder in folders[:MOST_FOLDERS]:
        try:
            projects += filter(None, [_project_in(sources, folder)])
        except Invalid:
            if not projects:  # Further down, a file that does not parse is likelier a template than the app's.
                raise
    return max(
        projects,
        key=lambda each: ("pilothouse" in each.dependencies, not FRAMEWORKS.isdisjoint(each.dependencies)),
        default=None,
    )


def implied_project(sources: Sources, manage_py: PurePosixPath) -> Project:
    """`django-admin startproject` lists no dependency, but its settings say which Django made them."""
    folder = manage_py.parent
    made_by = (_MADE_BY.search(sources.text(file)) for file in sources.matching(r"settings\.py", folder, most=1))
    django = next((f"Django~={found[1]}.0" for found in made_by if found), "Django")
    files, version = (folder / "requirements.txt",), _pinned_python(sources, folder)
    return Project(folder, "requirements", files, None, {"django": set()}, None, version, (django,))


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def table(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _project_in(sources: Sources, folder: PurePosixPath) -> Project | None:
    pyproject = sources.toml(folder / "pyproject.toml")
    declared = _declared(sources, folder, pyproject)
    if declared is None:
        return None
    manager, files, lock, requirements = declared
    dependencies: dict[str, set[str]] = {}
    for match in filter(None, map(_NAME.match, map(str, requirements))):
        dependencies.setdefault(normalised(match[1]), set()).update(re.findall(r"[\w-]+", match[2] or ""))
    bound = table(pyproject, "project").get("requires-python")
    bound = bound or table(pyproject, "tool", "poetry", "dependencies").get("python")
    return Project(folder, manager, files, lock, dependencies, bound and str(bound), _pinned_python(sources, folder))


def _pinned_python(sources: Sources, folder: PurePosixPath) -> str | None:
    pin = _nearest(sources, folder, ".python-version")
    version = pin and re.search(r"^\s*(?:cpython[-@])?(\d+\.\d+)", sources.text(pin), re.MULTILINE)
    return version[1] if version else None


def _declared(
    sources: Sources, folder: PurePosixPath, pyproject: dict[str, Any]
) -> tuple[Manager, tuple[PurePosixPath, ...], PurePosixPath | None, Iterable[Any]] | None:
    def present(name: str) -> PurePosixPath | None:
        return folder / name if folder / name in sources else None

    own, standard = (folder / "pyproject.toml",), table(pyproject, "project").get("dependencies")
    standard = standard if isinstance(standard, list) else []
    poetrys = table(pyproject, "tool", "poetry", "dependencies")
    if "project" in pyproject and (lock := _uv_lock(sources, folder)):
        return "uv", own, lock, standard
    if poetrys or (standard and present("poetry.lock")):
        return "poetry", own, present("poetry.lock"), [*standard, *_with_extras(poetrys)]
    if standard:
        return "pyproject", own, present("pdm.lock"), standard
    if files := _requirements_files(sources, folder):
        return "requirements", files, None, requirement_lines(sources, files)
    if pipfile := present("Pipfile"):
        return "pipenv", (pipfile,), present("Pipfile.lock"), _with_extras(table(sources.toml(pipfile), "packages"))
    if setup := present("setup.py"):
        return "setuptools", (setup,), None, re.findall(r"""["']([\w.-]+)""", sources.text(setup))
    return ("pyproject", own, None, []) if "project" in pyproject else None


def _uv_lock(sources: Sources, folder: PurePosixPath) -> PurePosixPath | None:
    """Its own, or that of the workspace that it is a member of."""
    lock = _nearest(sources, folder, "uv.lock")
    if lock is None or lock.parent == folder:
        return lock
    members = table(sources.toml(lock.with_name("pyproject.toml")), "tool", "uv", "workspace").get("members", [])
    return lock if any(folder.match(str(member)) for member in members if member not in ("", ".")) else None


def _nearest(sources: Sources, folder: PurePosixPath, name: str) -> PurePosixPath | None:
    return next((each / name for each in (folder, *folder.parents) if each / name in sources), None)


def _with_extras(packages: dict[str, Any]) -> Iterator[str]:
    return (f"{name}{table(wanted).get('extras', '')}" for name, wanted in packages.items() if name != "python")


def _requirements_files(sources: Sources, folder: PurePosixPath) -> tuple[PurePosixPath, ...]:
    def first(names: Iterable[str]) -> list[PurePosixPath]:
        return [folder / name for name in names if folder / name in sources][:1]

    return tuple([*first(_BASE_FILES), *first(_DEVELOPMENT_FILES)] or first(_PRODUCTION_FILES))


def requirement_lines(sources: Sources, files: tuple[PurePosixPath, ...]) -> Iterator[str]:
    queue = list(files)
    for file in queue:
        yield from sources.text(file).splitlines()
        for name in _INCLUDE.findall(sources.text(file)):
            included = PurePosixPath(posixpath.normpath(file.parent / name))
            if included not in queue and len(queue) < MOST_REQUIREMENTS_FILES:
                queue.append(included)
