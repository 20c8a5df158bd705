"""The names under which a model is offered MCP tools."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pilothouse.agents.schemas import BUILT_IN_FUNCTIONS

PREFIX = "mcp__"
LONGEST = 64

_ACCEPTED_BY_PROVIDERS = re.compile(rf"[A-Za-z0-9_-]{{1,{LONGEST}}}")


def is_sandboxed(key: str | None) -> bool:
    """Whether the server is a sandbox's app or its browser. No saved server has such a key."""
    return key is not None and key.startswith(("sandbox:", "browser:"))


def offered_name(key: str, name: str, *, clashes: bool) -> str:
    if not clashes and _ACCEPTED_BY_PROVIDERS.fullmatch(name):
        return name
    qualified = f"{PREFIX}{key}__{name}"
    if _ACCEPTED_BY_PROVIDERS.fullmatch(qualified):
        return qualified
    digest = hashlib.sha256(name.encode()).hexdigest()[:6]
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', qualified)[: LONGEST - 7]}_{digest}"


def offered_names(served: Sequence[tuple[str, str]], declared: Iterable[str]) -> list[str]:
    """For all of one agent's, each a server's key and a tool's name. `declared` are the names of the host's tools."""
    uses = Counter([*BUILT_IN_FUNCTIONS, *declared, *(name for _, name in served)])
    return [offered_name(key, name, clashes=uses[name] > 1 and not is_sandboxed(key)) for key, name in served]


def split_name(name: str) -> tuple[str | None, str]:
    """The server that a name's prefix gives, if it has one, and the rest of the name."""
    key, _, rest = name.removeprefix(PREFIX).partition("__")
    return (key, rest) if name.startswith(PREFIX) and key and rest else (None, name)
