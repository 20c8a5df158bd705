"""Reads a checkout's changes, and decides of each whether it may leave the sandbox."""

import inspect
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pilothouse.core.errors import Invalid, TooLarge
from pilothouse.core.text import storable
from pilothouse.sandboxes.backend import ChangedFile, ReadsFiles
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.paths import FILE, REPOSITORY, SYMLINK, is_credential, is_inside, matches
from pilothouse.sandboxes.publishing.edits import LARGEST_FILE, Edit, ReadEdit, edit_reader
from pilothouse.sandboxes.publishing.schemas import MOST_FILES, RefusalCode
from pilothouse.sandboxes.publishing.secrets import holds_secret, masked
from pilothouse.sandboxes.publishing.terms import Terms
from pilothouse.sandboxes.records import require_ready, session_of

MOST_READ, MOST_PUBLISHED = 20 * 2**20, 10 * 2**20
REFUSALS: dict[RefusalCode, str] = {
    "github_folder": "Nothing under .github/ is published.",
    "symlink": "Symlinks are not published.",
    "submodule": "Submodules and nested repositories are not published.",
    "too_large": "Files over 1 MB are not published.",
    "secret": "It holds a secret, or something shaped like a token.",
    "credentials": "A coding agent's login is never published.",
    "bad_name": "Its name is not UTF-8, or is one that git forbids.",
    "unreadable": "It cannot be read.",
    "not_allowed": "It is not among the allowed paths.",
    "not_read": "It was not read, as a preview reads at most 300 files and 20 MB.",
}


@dataclass(frozen=True)
class Screened:
    """It has an edit or a refusal."""

    file: ChangedFile
    edit: Edit | None
    refusal: RefusalCode | None


def reads_files(sandboxes: Sandboxes, sandbox: Sandbox) -> bool:
    backend = sandboxes.backend_of(sandbox)
    return isinstance(backend, ReadsFiles) and "base" in inspect.signature(backend.read_file).parameters


def require_readable(sandboxes: Sandboxes, sandbox: Sandbox) -> ReadsFiles:
    require_ready(sandbox)
    if not (isinstance(backend := sandboxes.backend_of(sandbox), ReadsFiles) and reads_files(sandboxes, sandbox)):
        raise Invalid(f"The backend {sandbox.backend} cannot read a checkout's files.", code="unsupported_backend")
    return backend


class Screening:
    """Lists the changes once, and reads files only as they are asked for."""

    def __init__(self, sandboxes: Sandboxes, sandbox: Sandbox, terms: Terms) -> None:
        backend = require_readable(sandboxes, sandbox)
        self._backend, self._terms = backend, terms
        self._session = session_of(sandboxes.platform, sandbox)
        self.scrubber = self._session.scrubber
        changes = backend.changed_files(self._session)
        if changes.base_commit != sandbox.commit:
            message = "The sandbox's record of its commit was altered. Start a new sandbox."
            raise Invalid(message, code="checkout_unreadable")
        self.base_commit = changes.base_commit
        self._changed = {file.path: file for file in changes.files}
        for path, text in terms.generated.items():
            base_mode = self._changed[path].base_mode if path in self._changed else None
            self._changed[path] = ChangedFile(path, "modified", FILE, base_mode, len(text.encode()))

    def everything(self, only: Sequence[str] | None = None) -> Iterator[Screened]:
        """In path order, reading as much as a preview may."""
        files_left, bytes_left = MOST_FILES, MOST_READ
        with edit_reader(self._backend, self._session) as read:
            for path in sorted(self._changed):
                file = self._changed[path]
                refusal = self._refusal_unread(file, only)
                if refusal or not files_left or (file.size or 0) > bytes_left:
                    files_left = files_left if refusal else 0
                    yield Screened(file, None, refusal or "not_read")
                    continue
                screened, size = self._read(file, read)
                files_left, bytes_left = files_left - 1, bytes_left - size
                if bytes_left < 0 and screened.edit:
                    files_left, screened = 0, Screened(file, None, "not_read")
                if not screened.edit or screened.edit.changes_anything:
                    yield screened

    def chosen(self, digests: Mapping[str, str | None]) -> list[Edit]:
        """Exactly these paths, each as it was when it had its digest, or a refusal that names those that are not."""
        if len(digests) > MOST_FILES:
            raise Invalid(f"Choose at most {MOST_FILES} files.", code="too_many_files")
        edits, stale, refused, size = [], [], [], 0
        with edit_reader(self._backend, self._session) as read:
            for path, digest in sorted(digests.items()):
                found = self._screen(self._changed[path], read) if path in self._changed else None
                if found and found.refusal:
                    refused.append(f"{self.shown(path)}: {REFUSALS[found.refusal]}")
                elif found and (edit := found.edit) and edit.changes_anything and digest in (None, edit.digest):
                    edits.append(edit)
                    if (size := size + len(edit.after)) > MOST_PUBLISHED:
                        raise Invalid("These files come to more than 10 MB. Choose fewer.", code="too_large")
                else:
                    stale.append(self.shown(path))
        if refused:
            raise Invalid(" ".join(refused[:5]), code="files_refused", errors=refused)
        if stale:
            message = f"Changed since the preview, or not changed at all: {_some(stale)}. Read the sandbox again."
            raise Invalid(message, code="files_changed")
        self._require_room_for(edits)
        return edits

    def require_complete(self, paths: Collection[str]) -> None:
        needed = [file for path, file in self._changed.items() if path not in paths and self.is_required(path)]
        if not needed:
            return
        with edit_reader(self._backend, self._session) as read:
            found = [self._screen(file, read) for file in needed]
        if missing := [self.shown(each.file.path) for each in found if not each.edit or each.edit.changes_anything]:
            raise Invalid(f"The branch would not work without {_some(missing)}.", code="incomplete_install")

    def is_required(self, path: str) -> bool:
        return matches(path, self._terms.required)

    def is_installed(self, path: str) -> bool:
        return matches(path, self._terms.installed)

    def shown(self, path: str) -> str:
        name = os.fsencode(path)
        return masked(name, self.scrubber).decode() if holds_secret(name, self.scrubber) else storable(path)

    def _screen(self, file: ChangedFile, read: ReadEdit) -> Screened:
        refusal = self._refusal_unread(file)
        return Screened(file, None, refusal) if refusal else self._read(file, read)[0]

    def _refusal_unread(self, file: ChangedFile, only: Sequence[str] | None = None) -> RefusalCode | None:
        path, modes = file.path, (file.mode, file.base_mode)
        checks: list[tuple[bool, RefusalCode]] = [
            (not is_inside(path) or storable(path) != path, "bad_name"),
            (path.lower().partition("/")[0] == ".github", "github_folder"),
            (is_credential(path), "credentials"),
            (SYMLINK in modes, "symlink"),
            (REPOSITORY in modes, "submodule"),
            (
                any(each is not None and not matches(path, each) for each in (self._terms.allowlist, only)),
                "not_allowed",
            ),
            ((file.size or 0) > LARGEST_FILE, "too_large"),
        ]
        return next((refusal for applies, refusal in checks if applies), None)

    def _read(self, file: ChangedFile, read: ReadEdit) -> tuple[Screened, int]:
        """And the bytes that count towards a preview's limit."""
        generated = self._terms.generated.get(file.path)
        try:
            edit = read(file, None if generated is None else generated.encode())
        except TooLarge:
            return Screened(file, None, "too_large"), 0
        except Invalid as error:
            if error.code != "unreadable":
                raise
            return Screened(file, None, "unreadable"), 0
        size = len(edit.before) + len(edit.after)
        if edit.is_too_large:
            return Screened(file, None, "too_large"), min(size, LARGEST_FILE)
        if holds_secret(edit.after, self.scrubber) or holds_secret(file.path.encode(), self.scrubber):
            return Screened(file, None, "secret"), size
        return Screened(file, edit, None), size

    def _require_room_for(self, edits: list[Edit]) -> None:
        """A file cannot take the place of a folder, nor a folder that of a file, unless the old one goes too."""
        chosen, written = {edit.path for edit in edits}, {edit.path for edit in edits if edit.mode}
        folders = {folder for path in written for folder in _folders_of(path)}
        staying = (path for path, file in self._changed.items() if file.status != "added" and path not in chosen)
        if in_the_way := [self.shown(path) for path in staying if path in folders or written & _folders_of(path)]:
            message = f"A chosen file takes the place of {_some(in_the_way)}. Choose both, or neither."
            raise Invalid(message, code="files_refused")


def _folders_of(path: str) -> set[str]:
    return {path[:at] for at, character in enumerate(path) if character == "/"}


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
