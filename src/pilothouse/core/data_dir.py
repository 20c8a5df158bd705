"""The data folder, and the files in it that only its owner may read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path

from pilothouse.core.errors import Misconfigured

OPERATOR_TOKEN_FILE = "operator_token"


def user_data_root() -> Path:
    return user_data_path("pilothouse", appauthor=False)


def standalone_data_dir() -> Path:
    return user_data_root() / "standalone"


def prepare_data_dir(path: Path) -> None:
    """Makes the folder private and invisible to git, unless it already holds someone's files."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(path.iterdir()):
            (path / ".gitignore").write_text("*\n")
            with suppress(PermissionError):  # A mounted volume may be writable and yet someone else's.
                path.chmod(0o700)
    except OSError as error:
        raise Misconfigured(f"Cannot use {path} as the data folder: {error.strerror}. Choose another.") from None


def keep_secret(path: Path, fresh: str) -> str:
    """The secret in this file, which gets `fresh` if it is missing. Processes that race all get the same one."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as draft:
            draft.write(fresh + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
        sync_folder(path.parent)
    return read_secret(path)


def read_secret(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip()


@contextmanager
def written_whole(path: Path, draft_prefix: str = ".") -> Iterator[BinaryIO]:
    """Only its owner can read it, and it has its name only once it is whole and on disk."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=draft_prefix, suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """A new file's name is on disk only once its folder is."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
