"""Where blobs lie. A store knows paths and no tenants, and trusts its paths: `blobs.is_key` checks one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol, Self
from urllib.parse import unquote, urlsplit

from pilothouse.core.data_dir import sync_folder, written_whole
from pilothouse.core.errors import Misconfigured


class Stored(NamedTuple):
    key: str
    size: int


class BlobStore(Protocol):
    def write(self, path: str, data: bytes) -> None:
        """Whole or not at all, and durable when this returns."""

    def read(self, path: str) -> bytes | None: ...

    def remove(self, path: str) -> None:
        """What is at this path, and all under it."""

    def walk(self, folder: str = "") -> Iterator[Stored]:
        """All under this folder, by whole path, in no order."""


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def at(cls, url: str) -> Self:
        parts = urlsplit(url)
        if parts.netloc or not parts.path.strip("/"):
            raise Misconfigured("Write a folder as blob_url with its whole path, like file:///mnt/shared/pilothouse.")
        return cls(Path(unquote(parts.path)))

    def write(self, path: str, data: bytes) -> None:
        target = self.root / path
        new_folders = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(target) as file:
            file.write(data)
        for created in new_folders:
            sync_folder(created.parent)

    def read(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def remove(self, path: str) -> None:
        target = self.root / path
        with suppress(FileNotFoundError, NotADirectoryError):
            if target.is_dir():
                shutil.rmtree(target)
            else:
                target.unlink()

    def walk(self, folder: str = "") -> Iterator[Stored]:
        for parent, _, names in os.walk(self.root / folder):
            for file in [Path(parent, name) for name in names if not name.startswith(".")]:
                try:
                    size = file.stat().st_size
                except FileNotFoundError:
                    continue
                yield Stored(file.relative_to(self.root).as_posix(), size)
