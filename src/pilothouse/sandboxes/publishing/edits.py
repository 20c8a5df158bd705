"""Both sides of a changed file, read through a backend."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from pilothouse.core.errors import TooLarge
from pilothouse.sandboxes.backend import ChangedFile, ReadsBaseQuickly, ReadsFiles, SandboxSession
from pilothouse.sandboxes.paths import FILE

LARGEST_FILE = 2**20


@dataclass(frozen=True)
class Edit:
    """A side that has no file has neither a mode nor content."""

    path: str
    base_mode: str | None
    mode: str | None
    before: bytes = field(repr=False)
    after: bytes = field(repr=False)

    @classmethod
    def of(cls, file: ChangedFile, before: bytes | None, after: bytes | None) -> "Edit":
        base_mode = None if before is None else file.base_mode or file.mode or FILE
        return cls(file.path, base_mode, None if after is None else file.mode or FILE, before or b"", after or b"")

    @property
    def changes_anything(self) -> bool:
        return (self.base_mode, self.before) != (self.mode, self.after)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.before or b"\0" in self.after

    @property
    def is_too_large(self) -> bool:
        return max(len(self.before), len(self.after)) > LARGEST_FILE

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.path}\0{self.mode}\0".encode() + self.after).hexdigest()


ReadEdit = Callable[[ChangedFile, bytes | None], Edit]


@contextmanager
def edit_reader(backend: ReadsFiles, session: SandboxSession) -> Iterator[ReadEdit]:
    """Its second argument is content that stands in for the checkout's. It may raise `TooLarge`."""
    one_by_one = nullcontext(partial(backend.read_file, session, base=True))
    with backend.base_reader(session) if isinstance(backend, ReadsBaseQuickly) else one_by_one as read_base:

        def read(file: ChangedFile, given: bytes | None) -> Edit:
            if given is None and (file.size or 0) > LARGEST_FILE:
                raise TooLarge("The file is too large to read.")
            before = None if file.status == "added" else read_base(file.path)
            is_read = given is None and file.status != "deleted"
            return Edit.of(file, before, backend.read_file(session, file.path) if is_read else given)

        yield read
