"""A repository's files at one commit, read without checking it out."""

from collections.abc import Collection
from typing import Protocol


class Tree(Protocol):
    def paths(self) -> Collection[str]:
        """Of the regular files, from the root."""

    def read(self, path: str) -> bytes | None:
        """None for a path that is not listed, or a file over 1 MB."""
