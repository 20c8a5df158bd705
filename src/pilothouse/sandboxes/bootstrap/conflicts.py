"""Names a locked version that Pilothouse cannot run with. Those of its own dependencies are found by uv, later."""

import re
from importlib.metadata import requires

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.project import Project, normalised, requirement_lines
from pilothouse.sandboxes.guest.requirements import locked_versions
from pilothouse.sandboxes.guest.sources import Sources

_PIN = re.compile(r"\s*([\w.-]+)\s*(?:\[[^\]]*\])?\s*==\s*([\w.+!-]+)\s*(?:[#\\].*)?")


def require_no_conflict(sources: Sources, project: Project) -> None:
    if project.lock:
        file, pins = project.lock, locked_versions(project, sources.text(project.lock) or None)
    else:
        lines = requirement_lines(sources, project.files) if project.manager == "requirements" else ()
        file, pins = project.files[0], {normalised(pin[1]): pin[2] for pin in map(_PIN.fullmatch, lines) if pin}
    conflicts = [
        f"{name} {pins[name]} (Pilothouse needs {need.specifier})"
        for need in map(Requirement, requires("pilothouse") or ())
        if (name := normalised(need.name)) in pins and name != "uv" and not need.marker and _fails(need, pins[name])
    ]
    if conflicts:
        advice = "A bootstrap never upgrades what an app has locked: upgrade in the repository, and try again."
        raise Invalid(f"{file} locks {', '.join(conflicts)}. {advice}")


def _fails(need: Requirement, version: str) -> bool:
    try:
        return not need.specifier.contains(Version(version), prereleases=True)
    except InvalidVersion:
        return False
