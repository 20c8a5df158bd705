"""Adds Pilothouse to what a project depends on. A lock file is never edited: only its own tool can write it truly."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.bootstrap.edits import Document, Edit
from pilothouse.sandboxes.bootstrap.lists import array_of, with_item, with_key
from pilothouse.sandboxes.guest.project import Project, table
from pilothouse.sandboxes.guest.pythons import OLDEST_PYTHON, allows_older_python
from pilothouse.sandboxes.guest.sources import Sources

_NAMED = re.compile(r"""(^|["'])pilothouse(?![\w./:-])""", re.MULTILINE | re.IGNORECASE)
_RIVAL = r"requirements([-_.]prod\w*)?\.(txt|lock)|Pipfile|environment\.ya?ml|pylock\.toml"
_NEW_ENOUGH = f"python_version >= '{OLDEST_PYTHON}'"
_LOCKING = {
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "pdm.lock": "pdm lock --update-reuse",
    "Pipfile.lock": "pipenv upgrade pilothouse",
}


@dataclass(frozen=True)
class Dependency:
    edits: list[Edit]
    # What is left to do, where the app is installed from a lock file that now lacks the package.
    lock_advice: str | None
    # Whether every install of the changed checkout has the package.
    is_certain: bool


def depends_on_console(sources: Sources, project: Project) -> bool:
    return "pilothouse" in project.dependencies or any(_NAMED.search(sources.text(file)) for file in project.files)


def declaring_files(sources: Sources, project: Project) -> list[PurePosixPath]:
    """Of requirements files, the one that the others include, and what pip-compile makes it from."""
    file = project.files[0]
    if project.manager != "requirements":
        return [file]
    compiled_from = [each for each in [file.with_suffix(".in")] if each in sources]
    return compiled_from + ([] if _has_hashes(sources, project) else [file])


def add_dependency(sources: Sources, project: Project, requirement: Requirement) -> Dependency:
    if "pilothouse" in project.dependencies:
        return Dependency([], None, is_certain=True)
    # Without the marker, no tool could lock a project that also runs on an older Python.
    marker = _NEW_ENOUGH if allows_older_python(project) else None
    documents = [Document.read(sources, path) for path in declaring_files(sources, project)]
    if project.manager == "requirements":
        documents = [each for each in documents if not _NAMED.search(each.text)]
    edits = [_adding(sources, project, each, requirement, marker).as_edit() for each in documents]
    advice = None
    if project.lock:
        advice = f"Run `{_LOCKING[project.lock.name]}` to add Pilothouse to {project.lock}."
    elif _has_hashes(sources, project):
        advice = f"Compile {project.files[0]} again, with `{requirement}`, to add it with its hashes."
    return Dependency(edits, advice, is_certain=not (advice or marker or _has_rival(sources, project)))


def _has_rival(sources: Sources, project: Project) -> bool:
    """Whether a deployment may install from something else, such as an exported requirements.txt."""
    rivals = sources.matching(_RIVAL, project.folder, most=4)
    rivals += sources.matching(r"prod\w*\.txt", project.folder, inside="requirements", most=2)
    own = project.files[0]
    including = re.compile(rf"^\s*(-r|--requirement).*\b{re.escape(own.name)}", re.MULTILINE)
    return bool(project.implied) or any(each != own and not including.search(sources.text(each)) for each in rivals)


def _has_hashes(sources: Sources, project: Project) -> bool:
    return project.manager == "requirements" and "--hash" in sources.text(project.files[0])


def _adding(sources: Sources, project: Project, file: Document, wanted: Requirement, marker: str | None) -> Document:
    extras = f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""
    line = f"pilothouse{extras}{f' @ {wanted.url}' if wanted.url else wanted.specifier}"
    line += f"{' ' if wanted.url else ''}; {marker}" if marker else ""
    if project.manager == "requirements":
        return file.appending("".join(f"{each}\n" for each in (*project.implied, line)))
    if project.manager == "setuptools":
        if not (found := re.search(r"\binstall_requires\s*=\s*\[", file.text)):
            raise Invalid(f"{file.path} has no plain list `install_requires` to add Pilothouse to.")
        return with_item(file, found.end() - 1, line)
    changed = _adding_to_toml(sources, project, file, wanted, line, marker)
    try:
        tomllib.loads(changed.text)
    except tomllib.TOMLDecodeError:
        raise Invalid(f"{file.path} is laid out in a way that Pilothouse cannot add itself to.") from None
    return changed


def _adding_to_toml(
    sources: Sources, project: Project, file: Document, wanted: Requirement, line: str, marker: str | None
) -> Document:
    document = sources.toml(file.path)
    standard = table(document, "project")
    if project.manager == "pipenv":
        return with_key(file, "packages", _entry(wanted, "ref", marker))
    if project.manager == "poetry" and "dependencies" not in standard:
        return with_key(file, "tool.poetry.dependencies", _entry(wanted, "rev", marker))
    if "dependencies" in standard.get("dynamic", ()):
        raise Invalid(f"The dependencies in {file.path} are dynamic, so Pilothouse cannot add itself to them.")
    opening = array_of(file, "project", "dependencies")
    if opening is None:
        file = with_key(file, "project", f"dependencies = [{json.dumps(line)}]")
    else:
        file = with_item(file, opening, line)
    is_hatch = table(document, "build-system").get("build-backend") == "hatchling.build"
    if wanted.url and is_hatch and "allow-direct-references" not in table(document, "tool", "hatch", "metadata"):
        return with_key(file, "tool.hatch.metadata", "allow-direct-references = true")
    return file


def _entry(wanted: Requirement, ref_key: str, marker: str | None) -> str:
    """In the notation of Poetry and Pipenv."""
    fields: dict[str, object] = {"version": str(wanted.specifier)}
    if wanted.url:
        parts = urlsplit(wanted.url.removeprefix("git+"))
        path, _, ref = parts.path.partition("@")
        inside = parts.fragment.partition("subdirectory=")[2].partition("&")[0]
        fields = {"git": f"{parts.scheme}://{parts.netloc}{path}", ref_key: ref, "subdirectory": inside}
    fields |= {"extras": sorted(wanted.extras), "markers": marker}
    pairs = [f"{name} = {json.dumps(value)}" for name, value in fields.items() if value]
    is_plain = len(pairs) == 1 and not wanted.url
    return f"pilothouse = {json.dumps(fields['version']) if is_plain else '{ ' + ', '.join(pairs) + ' }'}"
