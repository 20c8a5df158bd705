"""Reads the commit that was checked out, object by object. The sandbox can write to the store, so each is verified."""

import os
import re
import subprocess
from pathlib import Path

from pilothouse.core.errors import Invalid, TooLarge
from pilothouse.github.git import GIT, git_environment, object_id_of
from pilothouse.sandboxes.paths import REPOSITORY

LARGEST_READ = 32 * 2**20
FOLDER = b"40000"
ALTERED = "The sandbox's copy of its commit is damaged or was altered. Start a new sandbox."

Entries = dict[bytes, tuple[bytes, bytes]]


class CommitReader:
    """One git process serves every read."""

    def __init__(self, git_folder: Path) -> None:
        self._git_folder = git_folder
        self._process: subprocess.Popen[bytes] | None = None
        self._root = ""
        self._trees: dict[str, Entries] = {}

    def read(self, path: str) -> bytes | None:
        self._root = self._root or self._object("HEAD", "commit").split(maxsplit=2)[1].decode()
        mode, object_id = FOLDER, self._root
        for name in os.fsencode(path).split(b"/"):
            if mode != FOLDER or not (entry := self._entries(object_id).get(name)):
                return None
            mode, object_id = entry[0].lstrip(b"0"), entry[1].hex()
        return None if mode in (FOLDER, REPOSITORY.encode()) else self._object(object_id, "blob")

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with process:
                process.kill()

    def _entries(self, tree_id: str) -> Entries:
        if tree_id not in self._trees:
            found = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(tree_id) // 2), self._object(tree_id, "tree"))
            self._trees[tree_id] = {name: (mode, raw_id) for mode, name, raw_id in found}
        return self._trees[tree_id]

    def _object(self, name: str, kind: str) -> bytes:
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        try:
            os.write(process.stdin.fileno(), f"{name}\n".encode())
            object_id, _, size = process.stdout.readline().decode().split()
        except (OSError, ValueError):
            raise Invalid(ALTERED, code="checkout_unreadable") from None
        if int(size) > LARGEST_READ:
            self.close()
            raise TooLarge("The file is too large to read.")
        content = process.stdout.read(int(size) + 1)[:-1]
        if object_id_of(kind, content, like=object_id) != (object_id if name == "HEAD" else name):
            raise Invalid(ALTERED, code="checkout_unreadable")
        return content

    def _start(self) -> subprocess.Popen[bytes]:
        command = [*GIT, f"--git-dir={self._git_folder}", "cat-file", "--batch"]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=git_environment(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
