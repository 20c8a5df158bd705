"""Runs a program as part of a boot's step, whose log shows the command and its output."""

import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from pilothouse.core.errors import Invalid


def run_program(
    arguments: Sequence[str | Path], folder: Path, failure: str, env: Mapping[str, str] | None = None
) -> None:
    print("$", Path(arguments[0]).name, shlex.join(map(str, arguments[1:])), flush=True)
    if subprocess.run(arguments, cwd=folder, env=env, stdin=subprocess.DEVNULL, check=False).returncode:
        raise Invalid(failure)
