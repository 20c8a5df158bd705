"""Which Python a project asks for, and whether Pilothouse runs on it."""

import platform
import sys
from collections.abc import Iterable

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.project import Project
from pilothouse.sandboxes.guest.requirements import specifier

OLDEST_MINOR = 11
OLDEST_PYTHON = f"3.{OLDEST_MINOR}"


def python_for(project: Project) -> str:
    """What to ask uv for: the console's own Python wherever that will do, as it is here and warm."""
    require_new_python(project)
    if (bounds := _bounds(project)).contains(platform.python_version(), prereleases=True):
        return sys.executable
    return str(bounds & f">={OLDEST_PYTHON}")


def require_new_python(project: Project) -> None:
    if not _allows(bounds := _bounds(project), range(OLDEST_MINOR, 40)):
        raise Invalid(f"This app asks for Python {bounds}, and Pilothouse needs {OLDEST_PYTHON} or later.")


def allows_older_python(project: Project) -> bool:
    return bool(project.requires_python) and _allows(_declared(project), range(OLDEST_MINOR))


def _bounds(project: Project) -> SpecifierSet:
    return _declared(project) & SpecifierSet(f"=={project.python_version}.*" if project.python_version else "")


def _declared(project: Project) -> SpecifierSet:
    try:
        return SpecifierSet(specifier(project.requires_python or ""))
    except (InvalidSpecifier, InvalidVersion):
        raise Invalid(f"The Python version that {project.folder / 'pyproject.toml'} asks for cannot be read.") from None


def _allows(bounds: SpecifierSet, minors: Iterable[int]) -> bool:
    return any(bounds.contains(f"3.{minor}.{patch}") for minor in minors for patch in range(40))
