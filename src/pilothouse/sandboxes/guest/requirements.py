"""What Poetry, PDM and Pipenv declare and lock, in the standard notation that uv reads."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packaging.version import Version

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.project import Project, normalised, table
from pilothouse.sandboxes.guest.sources import Sources, decoded

_DEVELOPMENT_GROUPS = ("dev", "development", "local")
_CLAUSE = re.compile(r"(\^|~=|~|===|[<>=!]=|[<>=])?\s*(\d[\w.*+!-]*)")


def translated_requirements(sources: Sources, project: Project, checkout: Path) -> list[str]:
    document, locked = sources.toml(project.files[0]), read_lock(project, checkout)
    if project.manager == "pipenv":
        tables = [table(document, "packages"), table(document, "dev-packages")]
    else:
        poetry = table(document, "tool", "poetry")
        groups = (table(poetry, "group", name, "dependencies") for name in _DEVELOPMENT_GROUPS)
        tables = [table(poetry, "dependencies"), table(poetry, "dev-dependencies"), *groups]
    packages = [(name, wanted) for each in tables for name, wanted in each.items() if name != "python"]
    folder = checkout / project.folder
    translated = (line for name, wanted in packages for line in _requirements(name, wanted, locked, folder))
    return [*table(document, "project").get("dependencies", []), *translated]


def locked_versions(project: Project, lock: str | None) -> dict[str, str]:
    """A package that is locked at several versions, for different platforms, is left to the resolver."""
    if lock is None:
        return {}
    try:
        if project.manager == "pipenv":
            document = json.loads(lock)
            packages = (table(document, "develop") | table(document, "default")).items()
            pins = {(name, each["version"].lstrip("=")) for name, each in packages if "version" in each}
        else:
            listed = tomllib.loads(lock).get("package", [])
            pins = {(each["name"], each["version"]) for each in listed if "version" in each}
        counts = Counter(name for name, _ in pins)
        return {normalised(name): str(version) for name, version in pins if counts[name] == 1}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise Invalid(f"{project.lock} cannot be read: {error}. Lock the project again.") from None


def read_lock(project: Project, checkout: Path) -> dict[str, str]:
    """Straight from the disk, as it may be larger than `Sources` reads."""
    return locked_versions(project, decoded((checkout / project.lock).read_bytes()) if project.lock else None)


def specifier(constraint: str) -> str:
    """Of alternatives (`^1 || ^2`), which the standard cannot spell, the last."""
    clauses = _CLAUSE.findall(constraint.rpartition("|")[2])
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    version = version.removesuffix(".*")
    release = Version(version).release
    last = len(release) - 1
    place = next((at for at, number in enumerate(release) if number), last) if operator == "^" else min(1, last)
    return f">={version},<{'.'.join(map(str, [*release[:place], release[place] + 1]))}"


def _requirements(name: str, wanted: Any, locked: dict[str, str], folder: Path) -> Iterator[str]:
    for each in wanted if isinstance(wanted, list) else [wanted]:
        each = each if isinstance(each, dict) else {"version": each}
        if each.get("optional"):
            continue
        if "git" in each:
            ref = next((f"@{each[key]}" for key in ("rev", "ref", "tag", "branch") if key in each), "")
            inside = f"#subdirectory={each['subdirectory']}" if "subdirectory" in each else ""
            source = f" @ git+{each['git'].removeprefix('git+')}{ref}{inside}"
        elif "path" in each:
            source = f" @ {(folder / each['path']).resolve().as_uri()}"
        elif address := each.get("url") or each.get("file"):
            source = f" @ {address}"
        else:
            source = "" if normalised(name) in locked else specifier(str(each.get("version", "*")))
        extras = f"[{','.join(each['extras'])}]" if each.get("extras") else ""
        yield f"{name}{extras}{source}{_markers(each)}"


def _markers(wanted: dict[str, Any]) -> str:
    markers = [f"({wanted['markers']})"] if "markers" in wanted else []
    markers += [f"sys_platform == '{wanted['platform']}'"] if "platform" in wanted else []
    bounds = _CLAUSE.findall(specifier(wanted.get("python", "")))
    markers += [f"python_full_version {operator} '{version}'" for operator, version in bounds]
    return f" ; {' and '.join(markers)}" if markers else ""
