"""The programs that a sandbox's commands find first, and the variables that lead to them."""

import os
import shutil
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from shlex import quote

from pilothouse.core.in_sandbox import WORKSPACE_VARIABLE
from pilothouse.sandboxes.local.workspace import Workspace

GUARD_IMPORT = "import pilothouse_sandbox.hooks"
_MAIN = "import sys; sys.path.insert(0, sys.argv.pop(1)); from pilothouse.cli.main import main; main()"
_LAUNCHER = """#!/bin/sh
case "$1 $2" in
  "sandbox install" | "sandbox mount" | "sandbox add-console" | "sandbox uv" | "sandbox create-database") ;;
  *) if [ -x {python} ]; then
       for own in {venv}/lib/*/site-packages/pilothouse.pth; do
         [ -f "$own" ] || "$0" sandbox add-console >&2 || exit
       done
       exec {python} -P -m pilothouse "$@"
     fi ;;
esac
exec {console_python} -P -c {main} {code} "$@"
"""
# The machine's own pip would install into the machine's Python, or the console's.
_PIP = """#!/bin/sh
[ -x {python} ] || {uv} venv --quiet --python {console_python} {venv} || exit
exec uv pip "$@"
"""
_UV = """#!/bin/sh
exec {launcher} sandbox uv -- "$@"
"""


def venv_of(workspace: Workspace) -> Path:
    return workspace.path / "venv"


def console_code_of(workspace: Workspace) -> Path:
    """A folder in which the running console's own package, and nothing else of its environment, can be imported."""
    return workspace.path / "console"


def modules_of(workspace: Workspace) -> Path:
    """What each Python process of the sandbox has on its path: the guard, and Django's settings."""
    return workspace.path / "python"


def launcher_of(workspace: Workspace) -> Path:
    return workspace.path / "bin" / "pilothouse"


def real_uv_of(workspace: Workspace) -> Path:
    """The `uv` on a sandbox's PATH is a wrapper of this one."""
    return workspace.path / "tools" / "uv"


def has_console_code(workspace: Workspace) -> bool:
    return any(venv_of(workspace).glob("lib/*/site-packages/pilothouse.pth"))


def guest_variables(workspace: Workspace, inherited: Mapping[str, str]) -> dict[str, str]:
    """Also writes the programs. uv's cache is left where the user has it, so every sandbox shares it."""
    venv, programs, path = venv_of(workspace), launcher_of(workspace).parent, inherited.get("PATH", os.defpath)
    if not launcher_of(workspace).exists():
        _write_programs(workspace, path)
    return {
        "PATH": os.pathsep.join([str(programs), str(venv / "bin"), path]),
        "VIRTUAL_ENV": str(venv),
        "UV_PROJECT_ENVIRONMENT": str(venv),
        "PYTHONUNBUFFERED": "1",
        "PILOTHOUSE_DATA_DIR": str(workspace.path / "data" / "console"),
        WORKSPACE_VARIABLE: str(workspace.path),
    }


def link(path: Path, target: Path | str) -> None:
    path.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError):
        path.symlink_to(target)


def _write_programs(workspace: Workspace, path: str) -> None:
    from uv import find_uv_bin

    launcher, venv, code = launcher_of(workspace), venv_of(workspace), console_code_of(workspace)
    link(code / "pilothouse", Path(__file__).parents[2])
    # The user's own comes first, as it is the one that wrote their lock file.
    link(real_uv_of(workspace), Path(shutil.which("uv", path=path) or find_uv_bin()).absolute())
    words = {"python": venv / "bin/python", "console_python": sys.executable, "main": _MAIN, "code": code, "venv": venv}
    words |= {"uv": real_uv_of(workspace), "launcher": launcher}
    launcher.parent.mkdir(exist_ok=True)
    for name, script in (("pip", _PIP), ("pip3", _PIP), ("uv", _UV), (launcher.name, _LAUNCHER)):
        launcher.with_name(name).write_text(script.format_map({key: quote(str(word)) for key, word in words.items()}))
        launcher.with_name(name).chmod(0o700)
