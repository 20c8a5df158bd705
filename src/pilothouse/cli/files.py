import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[TextIO]:
    """A file to write, which takes the place of `path` only once it is whole. Unless given one, it keeps its mode."""
    if path.is_relative_to("/dev") or (path.exists() and not path.is_file()):
        with path.open("w", encoding="utf-8") as device:
            yield device
        return
    path = path.resolve()
    mode = mode or (stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o666)
    draft = path.with_name(f".pilothouse-{os.urandom(6).hex()}")
    try:
        with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
