"""`pilothouse sandbox install`: the app's packages and the running console, in the sandbox's own environment."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.console_wheel import write_console_wheel
from pilothouse.sandboxes.guest.environment import has_console_code, real_uv_of, venv_of
from pilothouse.sandboxes.guest.layout import Layout, read_layout
from pilothouse.sandboxes.guest.programs import run_program
from pilothouse.sandboxes.guest.project import Project, table
from pilothouse.sandboxes.guest.pythons import python_for
from pilothouse.sandboxes.guest.requirements import read_lock, translated_requirements
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.workspace import Workspace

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
    folder, venv = checkout / project.folder, venv_of(workspace)
    if not (venv / "bin/python").exists():
        command: list[str | Path] = [
            real_uv_of(workspace),
            "venv",
            "--no-project",
            "--python",
            python_for(project),
            venv,
        ]
        run_program(command, folder, "uv found no Python for this app. Install the one that it names above.")
    leftovers = _egg_infos(folder)
    try:
        wanted: list[str | Path]
        if project.manager == "uv":
            wanted, pins = [], _sync(workspace, folder)
        else:
            pins = [f"{name}=={version}" for name, version in read_lock(project, checkout).items()]
            wanted = _wanted(sources, project, checkout, _scratch(workspace))
        _install_with_console(workspace, checkout, layout, wanted, pins)
    finally:
        for path in _egg_infos(folder) - leftovers:  # setuptools leaves one, which would show as a change.
            shutil.rmtree(path)


def install_console(workspace: Workspace, checkout: Path) -> None:
    """Into an environment that the checkout's own setup has made, whose versions all stay."""
    venv = venv_of(workspace)
    if (venv / "bin/python").exists() and not has_console_code(workspace):
        _install_with_console(
            workspace, checkout, read_layout(Sources(FolderTree(checkout))), [], _installed(workspace)
        )


def console_override(workspace: Workspace, checkout: Path, layout: Layout) -> Path:
    """A requirements file that, as an override, answers our name with the running console."""
    scratch = _scratch(workspace)
    wheel = write_console_wheel(workspace, scratch, [checkout / root for root in layout.import_roots])
    extras = ",".join(sorted(layout.project.dependencies.get("pilothouse", ()) if layout.project else ()))
    return _listed(scratch / "console.txt", [f"pilothouse{f'[{extras}]' if extras else ''} @ {wheel.as_uri()}"])


def _install_with_console(
    workspace: Workspace, checkout: Path, layout: Layout, wanted: list[str | Path], pins: list[str]
) -> None:
    scratch, console = _scratch(workspace), console_override(workspace, checkout, layout)
    pins = [pin for pin in pins if not pin.startswith("pilothouse==")]
    command: list[str | Path] = [real_uv_of(workspace), "pip", "install", "--python", venv_of(workspace)]
    command += ["--overrides", console, "-r", console, *wanted]
    command += ["--constraints", _listed(scratch / "locked.txt", pins)] if pins else []
    run_program(command, checkout / (layout.project.folder if layout.project else ""), NOT_INSTALLED)


def _scratch(workspace: Workspace) -> Path:
    (folder := workspace.path / "install").mkdir(exist_ok=True)
    return folder


def _sync(workspace: Workspace, folder: Path) -> list[str]:
    """Installs what uv.lock says, from where it says, and gives the versions that must then stay."""
    command: list[str | Path] = [real_uv_of(workspace), "sync", "--frozen", "--inexact"]
    command += ["--no-install-package", "pilothouse", "--python", venv_of(workspace)]
    run_program(command, folder, "uv could not install what uv.lock lists, and says why above.")
    return _installed(workspace)


def _installed(workspace: Workspace) -> list[str]:
    uv, venv = real_uv_of(workspace), venv_of(workspace)
    frozen = subprocess.check_output([uv, "pip", "freeze", "--quiet", "--python", venv], text=True)
    return re.findall(r"^[\w.-]+==\S+$", frozen, re.MULTILINE)


def _wanted(sources: Sources, project: Project, checkout: Path, scratch: Path) -> list[str | Path]:
    if project.manager in ("poetry", "pipenv"):
        return ["-r", _listed(scratch / "app.txt", translated_requirements(sources, project, checkout))]
    if project.implied:
        return list(project.implied)
    if project.manager == "setuptools":
        return ["--editable", "."]
    if project.manager == "requirements":
        return [word for file in project.files for word in ("-r", checkout / file)]
    pyproject = sources.toml(project.files[0])
    itself = ["--editable", "."] if "build-system" in pyproject else ["-r", "pyproject.toml"]
    return [*itself, *(["--group", "dev"] if "dev" in table(pyproject, "dependency-groups") else [])]


def _listed(path: Path, lines: Iterable[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _egg_infos(folder: Path) -> set[Path]:
    return {*folder.glob("*.egg-info"), *folder.glob("src/*.egg-info")}
