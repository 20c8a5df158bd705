"""Paths inside a checkout."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

FILE, PROGRAM, SYMLINK, REPOSITORY = "100644", "100755", "120000", "160000"

# Where Claude Code and Codex keep a login, wherever a copy of it was put.
_CREDENTIALS = re.compile(r"(^|/)(\.credentials\.json|\.claude\.json|\.?codex/auth\.json)[^/]*$", re.IGNORECASE)


def is_credential(path: str) -> bool:
    return bool(_CREDENTIALS.search(path))


def is_inside(path: str) -> bool:
    """Relative, plain, and no part of git's own folder."""
    return "\0" not in path and not {"", ".", "..", ".git"} & set(path.lower().split("/"))


def matches(path: str, patterns: Iterable[str]) -> bool:
    """`*` and `?` stay within one name. `**` is any number of folders, and a pattern that ends in `/` all below it."""
    names = path.split("/")
    return any(_matches(names, pattern + "**" if pattern.endswith("/") else pattern) for pattern in patterns)


def _matches(names: list[str], pattern: str) -> bool:
    reached = {0}
    for part in pattern.removeprefix("./").replace("[", "[[]").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}):
            return False
    return len(names) in reached
