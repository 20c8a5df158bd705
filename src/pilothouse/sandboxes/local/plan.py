"""Which steps follow the checkout, by its `sandbox.yml` or by a boot spec."""

from dataclasses import dataclass
from pathlib import Path

from pilothouse.core.errors import Invalid
from pilothouse.core.in_sandbox import MCP_ONLY_VARIABLE
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.bootstrap.preflight import has_console
from pilothouse.sandboxes.guest import defaults
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.sandbox_file import SandboxFile, read_sandbox_file

CHECKOUT, PREFLIGHT, SETUP, MANIFEST, START = "checkout", "preflight", "setup", "manifest", "start"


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


def spec_applies(app: Path, spec: BootSpec) -> bool:
    """To the checkout as it was fetched. A bootstrap then gives it a console."""
    file = read_sandbox_file(app)
    if spec.apply != "without_console" or file.manifest:
        return spec.apply == "always"
    sources = Sources(FolderTree(app))
    try:
        layout = read_layout(sources)
    except Invalid:
        return file.setup is None
    return not has_console(sources, layout) if layout.project else file == SandboxFile()


def plan_boot(app: Path, spec: BootSpec, applies: bool) -> Plan:
    file = read_sandbox_file(app)
    own_setup = not applies or (file.setup is not None and any(step.unless_setup for step in spec.steps))
    steps = [PlannedStep(SETUP, list(defaults.SETUP) if file.setup is None else file.setup)] if own_setup else []
    wanted = (step for step in spec.steps if step.always or (applies and not (own_setup and step.unless_setup)))
    steps += [PlannedStep(step.name, [step.command], step.timeout) for step in wanted]
    for name, given, own, usual in (
        (MANIFEST, spec.manifest if applies else None, file.manifest, defaults.MANIFEST),
        (START, spec.start if applies else None, file.start, defaults.START),
    ):
        command = given.command if given and not (own and spec.yields) else own or usual
        steps.append(PlannedStep(name, [command], given.timeout if given else None))
    remarks = [f"# sandbox.yml: the key `{key[:60]}` is unknown, and ignored" for key in file.unknown_keys]
    closing = {MCP_ONLY_VARIABLE: "1"} if applies and spec.mcp_only else {}
    return Plan(applies, steps, file.env | spec.env | closing, remarks)
