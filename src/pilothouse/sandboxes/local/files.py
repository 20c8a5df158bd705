"""What a checkout changed, and its files. Git sees it through the console's own folder, never through its `.git`."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from pilothouse.core.errors import Invalid, TooLarge
from pilothouse.github.git import GitFailed, git
from pilothouse.sandboxes.backend import ChangedFile, Changes
from pilothouse.sandboxes.local.objects import LARGEST_READ, CommitReader
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.sandboxes.paths import FILE, PROGRAM, REPOSITORY, SYMLINK, is_credential, is_inside

# To learn whether a submodule is dirty, git would run inside it, under its configuration.
STATUS = "status --porcelain=v2 -z --branch --no-renames --untracked-files=all --ignore-submodules=dirty"
NOTHING_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


def changed_files(workspace: Workspace) -> Changes:
    if workspace.app.is_symlink() or not workspace.app.is_dir():
        raise Invalid("The sandbox's checkout is gone. Start a new sandbox.", code="checkout_unreadable")
    try:
        listed = git(f"--git-dir={workspace.base}", "--work-tree=.", *STATUS.split(), cwd=workspace.app)
    except GitFailed as failure:
        raise Invalid(f"The sandbox's checkout cannot be read: {failure}", code="checkout_unreadable") from None
    commit, files = "", []
    for entry in os.fsdecode(listed).split("\0"):
        if entry.startswith("# branch.oid "):
            commit = entry.split()[-1]
        elif entry.startswith("1 "):
            _, _, _, base_mode, _, mode, _, _, path = entry.split(" ", 8)
            files.append(_change(workspace, path, base_mode, is_gone=mode == "000000"))
        elif entry.startswith("? "):
            files.append(_change(workspace, entry[2:].removesuffix("/"), None))
    kept = {file.path: file for file in reversed(files) if file and not is_credential(file.path)}
    return Changes(commit, [kept[path] for path in sorted(kept)])


def _change(workspace: Workspace, path: str, base_mode: str | None, *, is_gone: bool = False) -> ChangedFile | None:
    mode, size = (None, None) if is_gone else _mode_and_size(f"{workspace.app}/{path}")
    if mode is None:
        return ChangedFile(path, "deleted", None, base_mode) if base_mode else None
    return ChangedFile(path, "modified" if base_mode else "added", mode, base_mode, size)


def _mode_and_size(path: str) -> tuple[str | None, int | None]:
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None, None
    if stat.S_ISREG(found.st_mode):
        return PROGRAM if found.st_mode & stat.S_IXUSR else FILE, found.st_size
    return {stat.S_IFLNK: SYMLINK, stat.S_IFDIR: REPOSITORY}.get(stat.S_IFMT(found.st_mode)), None


def read_file(workspace: Workspace, path: str, *, base: bool = False) -> bytes | None:
    if base:
        with base_reader(workspace) as read:
            return read(path)
    try:
        return _read_within(workspace, path) if _may_be_read(path) else None
    except OSError as error:
        if error.errno in NOTHING_THERE:
            return None
        raise Invalid(f"It cannot be read: {error.strerror}.", code="unreadable") from None


@contextmanager
def base_reader(workspace: Workspace) -> Iterator[Callable[[str], bytes | None]]:
    with closing(CommitReader(workspace.base)) as commit:
        yield lambda path: commit.read(path) if _may_be_read(path) else None


def _may_be_read(path: str) -> bool:
    return is_inside(path) and not is_credential(path)


def _read_within(workspace: Workspace, path: str) -> bytes | None:
    """Opens one name at a time and follows no link, so that nothing swapped in meanwhile leads outside."""
    *folders, name = path.split("/")
    with ExitStack() as opened:
        at = None
        for folder in (str(workspace.app), *folders):
            at = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=at)
            opened.callback(os.close, at)
        found = os.lstat(name, dir_fd=at)
        if stat.S_ISLNK(found.st_mode):
            return os.fsencode(os.readlink(name, dir_fd=at))
        if not stat.S_ISREG(found.st_mode):
            return None
        if found.st_size > LARGEST_READ:
            raise TooLarge("The file is too large to read.")
        with os.fdopen(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=at), "rb") as file:
            return file.read(found.st_size)
