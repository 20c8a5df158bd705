"""`pilothouse sandbox install`: the app's packages and the running console, in the sandbox's own environment."""

import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from packaging.specifiers import SpecifierSet

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.console_wheel import write_console_wheel
from pilothouse.sandboxes.guest.environment import venv_of
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.programs import run_program
from pilothouse.sandboxes.guest.project import Project, table
from pilothouse.sandboxes.guest.requirements import locked_versions, specifier, translated_requirements
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.workspace import Workspace

OLDEST_PYTHON = (3, 11)
NO_PROJECT = (
    "There is no pyproject.toml, requirements.txt, Pipfile or setup.py to install from. "
    "Add one, or give this app's own setup in .pilothouse/sandbox.yml."
)
NOT_INSTALLED = (
    "uv could not install the app's packages together with Pilothouse, and says why above. "
    "A version that the app locks or pins is never changed: if one conflicts, upgrade it in the repository."
)


def install(workspace: Workspace, checkout: Path) -> None:
    sources = Sources(FolderTree(checkout))
    layout = read_layout(sources)
    if (project := layout.project) is None:
        raise Invalid(NO_PROJECT)
    folder, venv, scratch = checkout / project.folder, venv_of(workspace), workspace.path / "install"
    scratch.mkdir(exist_ok=True)
    if not (venv / "bin/python").exists():
        command: list[str | Path] = ["uv", "venv", "--no-project", "--python", python_for(project), venv]
        run_program(command, folder, "uv found no Python for this app. Install the one that it names above.")
    wheel = write_console_wheel(workspace, scratch, [checkout / root for root in layout.import_roots])
    extras = ",".join(sorted(project.dependencies.get("pilothouse", ())))
    console = _listed(scratch / "console.txt", [f"pilothouse{f'[{extras}]' if extras else ''} @ {wheel.as_uri()}"])
    leftovers = _egg_infos(folder)
    try:
        wanted: list[str | Path]
        if project.manager == "uv":
            wanted, pins = [], _sync(venv, folder)
        else:
            pins, wanted = _pins(project, checkout), _wanted(sources, project, checkout, scratch)
        pins = [pin for pin in pins if not pin.startswith("pilothouse==")]
        command = ["uv", "pip", "install", "--python", venv, "--overrides", console, "-r", console, *wanted]
        command += ["--constraints", _listed(scratch / "locked.txt", pins)] if pins else []
        run_program(command, folder, NOT_INSTALLED)
    finally:
        for path in _egg_infos(folder) - leftovers:  # setuptools leaves one, which would show as a change.
            shutil.rmtree(path)


def python_for(project: Project) -> str:
    """What to ask uv for: the console's own Python wherever that will do, as it is here and warm."""
    bounds = SpecifierSet(specifier(project.requires_python or ""))
    bounds &= SpecifierSet(f"=={project.python_version}.*" if project.python_version else "")
    if bounds.contains(platform.python_version(), prereleases=True):
        return sys.executable
    oldest = ".".join(map(str, OLDEST_PYTHON))
    newer = (f"3.{minor}.{patch}" for minor in range(OLDEST_PYTHON[1], 40) for patch in range(40))
    if not any(map(bounds.contains, newer)):
        raise Invalid(f"This app asks for Python {bounds}, and Pilothouse needs {oldest} or later.")
    return str(bounds & f">={oldest}")


def _sync(venv: Path, folder: Path) -> list[str]:
    """Installs what uv.lock says, from where it says, and gives the versions that must then stay."""
    command = ["uv", "sync", "--frozen", "--inexact", "--no-install-package", "pilothouse", "--python", str(venv)]
    run_program(command, folder, "uv could not install what uv.lock lists, and says why above.")
    frozen = subprocess.check_output(["uv", "pip", "freeze", "--quiet", "--python", venv], text=True)
    return re.findall(r"^[\w.-]+==\S+$", frozen, re.MULTILINE)


def _wanted(sources: Sources, project: Project, checkout: Path, scratch: Path) -> list[str | Path]:
    if project.manager in ("poetry", "pipenv"):
        return ["-r", _listed(scratch / "app.txt", translated_requirements(sources, project, checkout))]
    if project.manager == "setuptools":
        return ["--editable", "."]
    if project.manager == "requirements":
        return [word for file in project.files for word in ("-r", checkout / file)]
    pyproject = sources.toml(project.files[0])
    itself = ["--editable", "."] if "build-system" in pyproject else ["-r", "pyproject.toml"]
    return [*itself, *(["--group", "dev"] if "dev" in table(pyproject, "dependency-groups") else [])]


def _pins(project: Project, checkout: Path) -> list[str]:
    try:
        return [f"{name}=={version}" for name, version in locked_versions(project, checkout).items()]
    except (ValueError, KeyError, TypeError) as error:
        raise Invalid(f"{project.lock} cannot be read: {error}. Lock the project again.") from None


def _listed(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _egg_infos(folder: Path) -> set[Path]:
    return {*folder.glob("*.egg-info"), *folder.glob("src/*.egg-info")}
