"""Which steps follow the checkout, by its `sandbox.yml` or by a boot spec."""

import re
from dataclasses import dataclass
from pathlib import Path

from pilothouse.sandboxes.boot_spec import BootSpec, Command
from pilothouse.sandboxes.guest import defaults
from pilothouse.sandboxes.local.sandbox_file import SandboxFile, read_sandbox_file

CHECKOUT, SETUP, MANIFEST, START = "checkout", "setup", "manifest", "start"
DEPENDENCY_FILES = ("uv.lock", "poetry.lock", "pyproject.toml", "requirements.txt")
NAMES_CONSOLE = re.compile(rb"""(^|["'])pilothouse(?![\w.-])""", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class PlannedStep:
    name: str
    commands: list[str]
    # Within that of the whole boot.
    timeout: float | None = None


@dataclass(frozen=True)
class Plan:
    follows_spec: bool
    steps: list[PlannedStep]
    env: dict[str, str]
    # For the first log.
    remarks: list[str]


def plan_boot(app: Path, spec: BootSpec) -> Plan:
    file = read_sandbox_file(app)
    applies = spec.apply == "always" or (spec.apply == "without_console" and not _has_console(app, file))
    steps = [] if applies else [PlannedStep(SETUP, list(defaults.SETUP) if file.setup is None else file.setup)]
    steps += [_planned(step.name, step, "") for step in spec.steps if applies or step.always]
    steps.append(_planned(MANIFEST, spec.manifest if applies else None, file.manifest or defaults.MANIFEST))
    steps.append(_planned(START, spec.start if applies else None, file.start or defaults.START))
    remarks = [f"# sandbox.yml: the key `{key[:60]}` is unknown, and ignored" for key in file.unknown_keys]
    return Plan(applies, steps, file.env | spec.env, remarks)


def _planned(name: str, given: Command | None, otherwise: str) -> PlannedStep:
    return PlannedStep(name, [given.command], given.timeout) if given else PlannedStep(name, [otherwise])


def _has_console(app: Path, file: SandboxFile) -> bool:
    paths = [path for name in DEPENDENCY_FILES if (path := app / name).is_file() and not path.is_symlink()]
    return file.manifest is not None or any(NAMES_CONSOLE.search(path.read_bytes()) for path in paths)
