"""The scan for secrets: those that the console knows, and the shapes of GitHub's tokens and of a Claude login."""

import re

from pilothouse.access.scrubber import MASK, Scrubber

SHAPES = re.compile(
    rb"""
    gh[pousr]_[A-Za-z0-9]{30,}
    | ghs_\d+_[\w.-]{30,}
    | github_pat_ (?![a-z_]{0,40}\b) \w{22,}   # and not a variable's name
    | sk-ant-o[ar]t\d*-[\w-]{20,}
    """,
    re.VERBOSE,
)


def holds_secret(data: bytes, scrubber: Scrubber) -> bool:
    return bool(SHAPES.search(data)) or scrubber.finds_secret(data)


def masked(data: bytes, scrubber: Scrubber) -> bytes:
    """Give it a file and not its diff, whose signs would break up a secret of several lines."""
    return scrubber.scrub(SHAPES.sub(MASK, data).decode(errors="backslashreplace")).encode()
