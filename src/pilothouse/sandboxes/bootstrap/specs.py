"""The boot specs of a bootstrap, and of a checkout that a bootstrap has been committed to."""

from collections.abc import Sequence
from shlex import quote
from typing import Any, Literal

from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.boot_spec import BootSpec, Command, Step
from pilothouse.sandboxes.bootstrap.origin import published_requirement
from pilothouse.sandboxes.guest import defaults

_SETUP = [
    Step(name="install", command=defaults.INSTALL, timeout=900, unless_setup=True),
    Step(name="migrate", command=defaults.MIGRATE, timeout=900, unless_setup=True),
]
_SHARED: dict[str, Any] = {
    "preflight": True,
    "yields": True,
    "mcp_only": True,
    "manifest": Command(command=defaults.MANIFEST),
    "start": Command(command=defaults.START),
    "timeout": 1800,
}


def bootstrap_spec(
    settings: Settings,
    apply: Literal["always", "without_console"] = "always",
    steps: Sequence[Step] = (),
    **fields: Any,
) -> BootSpec:
    """`steps` follow the mount. Where no requirement can be published, only `always` fails."""
    try:
        requirement = str(published_requirement(settings.bootstrap_requirement))
    except Invalid:
        if apply == "always":
            raise
        return BootSpec(apply="never", steps=list(steps), **fields)
    # After the setup, so that one of the checkout's own never finds our name among the dependencies.
    mount = Step(name="mount", command=f"pilothouse sandbox mount --requirement {quote(requirement)}")
    return BootSpec(kind="bootstrap", apply=apply, steps=[*_SETUP, mount, *steps], **(_SHARED | fields))


def installed_spec(steps: Sequence[Step] = (), **fields: Any) -> BootSpec:
    return BootSpec(kind="installed", apply="always", steps=[*_SETUP, *steps], **(_SHARED | fields))
