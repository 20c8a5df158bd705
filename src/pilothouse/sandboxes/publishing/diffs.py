"""Diffs in git's format. Git compares copies of the two sides in a folder of our own, where nothing configures it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.errors import Invalid, TooLarge
from pilothouse.github.git import git
from pilothouse.sandboxes.backend import ChangedFile, ReadsFiles, SandboxSession
from pilothouse.sandboxes.paths import REPOSITORY, is_credential, is_inside
from pilothouse.sandboxes.publishing.edits import Edit, ReadEdit, edit_reader
from pilothouse.sandboxes.publishing.secrets import masked

COMPARE = "diff --no-index --text --no-renames --no-prefix a b"
COMPARED = re.compile(rb"^diff --git a/(\d+) b/\1\nindex .*\n--- .*\n\+\+\+ .*\n", re.MULTILINE)
NEEDS_QUOTES = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\udc80-\udcff]')
BATCH_FILES, BATCH_BYTES = 300, 4 * 2**20
CUT = "Left out: the rest, as the diff is too long.\n"


def checkout_diff(backend: ReadsFiles, session: SandboxSession, limit: int) -> str:
    """All that the checkout changed, with secrets masked, in at most `limit` bytes. It is for reading, not applying."""
    files = [
        each for each in backend.changed_files(session).files if is_inside(each.path) and not is_credential(each.path)
    ]
    whole = bytearray()
    with edit_reader(backend, session) as read:
        for diff in _each_diff(files, read, session.scrubber):
            whole += diff.encode()
            if len(whole) > limit:
                return whole[: whole.rfind(b"\n", 0, max(0, limit - len(CUT))) + 1].decode() + CUT
    return whole.decode()


def _each_diff(files: list[ChangedFile], read: ReadEdit, scrubber: Scrubber) -> Iterator[str]:
    batch: list[Edit] = []
    size = 0
    for file in files:
        edit, left_out = _read_for_showing(file, read)
        if not left_out and not edit.changes_anything:
            continue
        batch.append(masked_edit(edit, scrubber))
        size += len(edit.before) + len(edit.after)
        if left_out or len(batch) >= BATCH_FILES or size >= BATCH_BYTES:
            yield from diffs_of(batch)
            yield left_out and f"Left out: {left_out}.\n"
            batch, size = [], 0
    yield from diffs_of(batch)


def _read_for_showing(file: ChangedFile, read: ReadEdit) -> tuple[Edit, str]:
    unread = Edit(file.path, file.base_mode or (None if file.status == "added" else file.mode), file.mode, b"", b"")
    if REPOSITORY in (file.mode, file.base_mode):
        return unread, "a submodule or a nested repository"
    try:
        if not (edit := read(file, None)).is_too_large:
            return edit, ""
    except TooLarge:
        pass
    except Invalid as error:
        if error.code != "unreadable":
            raise
        return unread, "a file that cannot be read"
    return unread, "a file over 1 MB"


def masked_edit(edit: Edit, scrubber: Scrubber) -> Edit:
    path = masked(os.fsencode(edit.path), scrubber).decode()
    if edit.is_binary:
        return replace(edit, path=path)
    return replace(edit, path=path, before=masked(edit.before, scrubber), after=masked(edit.after, scrubber))


def diffs_of(edits: Sequence[Edit]) -> list[str]:
    """One for each. Bytes that are not UTF-8 are spelt out."""
    hunks = _hunks([(b"", b"") if edit.is_binary else (edit.before, edit.after) for edit in edits])
    return [
        header_of(edit) + _body_of(edit, hunks.get(number, b"").decode(errors="backslashreplace"))
        for number, edit in enumerate(edits)
    ]


def header_of(edit: Edit) -> str:
    first = f"diff --git {_quoted('a/' + edit.path)} {_quoted('b/' + edit.path)}\n"
    if edit.base_mode == edit.mode:
        return first
    if edit.base_mode is None:
        return f"{first}new file mode {edit.mode}\n"
    if edit.mode is None:
        return f"{first}deleted file mode {edit.base_mode}\n"
    return f"{first}old mode {edit.base_mode}\nnew mode {edit.mode}\n"


def _body_of(edit: Edit, hunks: str) -> str:
    old = _quoted(f"a/{edit.path}") if edit.base_mode else "/dev/null"
    new = _quoted(f"b/{edit.path}") if edit.mode else "/dev/null"
    if edit.is_binary and edit.before != edit.after:
        return f"Binary files {old} and {new} differ\n"
    # After a name with a space in it, a tab says where it ends.
    return hunks and f"--- {old}{chr(9) * (' ' in old)}\n+++ {new}{chr(9) * (' ' in new)}\n{hunks}"


def _quoted(name: str) -> str:
    escaped = NEEDS_QUOTES.sub(lambda found: "".join(f"\\{byte:03o}" for byte in os.fsencode(found[0])), name)
    return name if escaped == name else f'"{escaped}"'


def _hunks(pairs: list[tuple[bytes, bytes]]) -> dict[int, bytes]:
    differing = {number: pair for number, pair in enumerate(pairs) if pair[0] != pair[1]}
    if not differing:
        return {}
    with TemporaryDirectory(prefix="pilothouse-diff-") as folder:
        for index, side in enumerate("ab"):
            Path(folder, side).mkdir()
            for number, pair in differing.items():
                Path(folder, side, str(number)).write_bytes(pair[index])
        printed = git(*COMPARE.split(), cwd=Path(folder), env={"GIT_DIR": os.devnull}, worst_status=1)
    _, *pieces = COMPARED.split(printed)
    hunks = dict(zip(map(int, pieces[::2]), pieces[1::2], strict=True))
    return {number: hunks[number] for number in differing}
