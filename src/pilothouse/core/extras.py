"""Libraries that only some users need, and that are installed on request."""

from importlib.util import find_spec

from pilothouse.core.errors import Misconfigured


def require_extra(extra: str, module: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise Misconfigured(
            f"{purpose} needs the {extra} extra. Install Pilothouse again with [{extra}] after its name."
        )
