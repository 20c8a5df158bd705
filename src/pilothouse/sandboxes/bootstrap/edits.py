"""A file with text inserted, and every byte that it had kept: its encoding, byte-order mark and line endings."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Self

from pilothouse.sandboxes.guest.sources import Sources

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BOM = "\ufeff"


@dataclass(frozen=True)
class Edit:
    path: PurePosixPath
    # None for a new file.
    before: bytes | None
    after: bytes


@dataclass(frozen=True)
class Document:
    path: PurePosixPath
    original: bytes | None
    # Less its byte-order mark.
    text: str

    @classmethod
    def read(cls, sources: Sources, path: PurePosixPath) -> Self:
        content = sources.content(path)
        return cls(path, content if path in sources else None, content.decode(*_codec(content)).removeprefix(_BOM))

    @property
    def lines(self) -> list[str]:
        """With their endings, and counted as Python counts them."""
        return _LINE.findall(self.text)

    @property
    def newline(self) -> str:
        return "\r\n" if 2 * self.text.count("\r\n") > self.text.count("\n") else "\n"

    def inserting(self, offset: int, text: str) -> Self:
        return replace(self, text=self.text[:offset] + text.replace("\n", self.newline) + self.text[offset:])

    def after_line(self, number: int, text: str) -> Self:
        earlier = "".join(self.lines[:number])
        return self.inserting(len(earlier), text if earlier[-1:] in "\r\n" else f"\n{text}")

    def appending(self, text: str) -> Self:
        return self.after_line(len(self.lines), text)

    def as_edit(self) -> Edit:
        codec = _codec(content := self.original or b"")
        mark = _BOM if content.startswith(_BOM.encode(*codec)) else ""
        return Edit(self.path, self.original, (mark + self.text).encode(*codec))


def _codec(content: bytes) -> tuple[str, str]:
    """Bytes that are not UTF-8 pass through as they are. PowerShell's `pip freeze >` writes UTF-16."""
    return ("utf-16-le", "replace") if content[:2] == b"\xff\xfe" else ("utf-8", "surrogateescape")
