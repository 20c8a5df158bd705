"""Whose pull request it is, and what it may carry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Terms:
    # Pull requests are looked up by it, and one publish at a time is under way for it: `sandbox:<id>`.
    subject: str
    # Patterns of the only paths that may go. None is any.
    allowlist: Sequence[str] | None = None
    # Text by path, which the console supplies in place of whatever the checkout has there.
    generated: Mapping[str, str] = field(default_factory=dict)
    # Patterns of the changed paths that a publish cannot leave out.
    required: Sequence[str] = ()
    # Patterns of the paths that a project's boot wrote. They go only when they are named.
    installed: Sequence[str] = ()
