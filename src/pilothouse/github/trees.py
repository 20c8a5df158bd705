"""A repository's files at one commit, read without checking it out."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.folders import read_folder
from pilothouse.github.git import GitFailed
from pilothouse.github.refs import checked_ref
from pilothouse.github.repositories import Repository, reading_client

LARGEST_FILE = 1024 * 1024
REGULAR_MODES = ("100644", "100755")


class Tree(Protocol):
    def paths(self) -> Collection[str]:
        """Of the regular files, from the root."""

    def read(self, path: str, largest: int = LARGEST_FILE) -> bytes | None:
        """None for a path that is not listed, or a file of more bytes than `largest`."""


class _Blob(NamedTuple):
    sha: str
    size: int


@dataclass(frozen=True)
class ListedTree:
    blobs: dict[str, _Blob]
    fetch: Callable[[str], bytes]
    is_whole: bool = True

    def paths(self) -> Collection[str]:
        return self.blobs.keys()

    def read(self, path: str, largest: int = LARGEST_FILE) -> bytes | None:
        blob = self.blobs.get(path)
        return self.fetch(blob.sha) if blob and blob.size <= largest else None


def resolve_commit(
    platform: Platform, tenant_id: str, repository: Repository, ref: str | None, github: GitHub | None = None
) -> str | None:
    """None if the ref names no commit. With no ref, the default branch."""
    try:
        ref = checked_ref(ref or "HEAD")
        if repository.source == "local":
            asked = ("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
            return read_folder(Path(repository.name), *asked).decode().strip()
    except (ValueError, GitFailed):
        return None
    github = github or reading_client(platform, tenant_id, repository)
    try:
        path = f"/repos/{repository.name}/commits/{quote(ref, safe='')}"
        return github.send("GET", path, accept="application/vnd.github.sha").text.strip()
    except GitHubError as error:
        if error.github_status in (409, 422):  # The first is of an empty repository.
            return None
        raise


def open_tree(
    platform: Platform,
    tenant_id: str,
    repository: Repository,
    commit: str,
    github: GitHub | None = None,
    *,
    most_listings: float = math.inf,
    enters: Callable[[str], bool] = lambda folder: True,
) -> ListedTree:
    """GitHub cuts a very large tree short. Such a one is read by the folders that it `enters`, the shallowest first."""
    if repository.source == "local":
        return ListedTree(dict(_in_folder(repository, commit)), partial(_git, repository, "cat-file", "blob"))
    github, objects = github or reading_client(platform, tenant_id, repository), f"/repos/{repository.name}/git"
    blobs: dict[str, _Blob] = {}
    folders, listings = deque([("", quote(commit, safe=""))]), 0
    while folders and listings < most_listings:
        under, sha = folders.popleft()
        whole = github.get(f"{objects}/trees/{sha}", recursive=1)
        listings += 2 if whole["truncated"] else 1
        for entry in (github.get(f"{objects}/trees/{sha}") if whole["truncated"] else whole)["tree"]:
            if entry["mode"] in REGULAR_MODES:
                blobs[under + entry["path"]] = _Blob(entry["sha"], entry["size"])
            elif whole["truncated"] and entry["type"] == "tree" and enters(folder := f"{under}{entry['path']}/"):
                folders.append((folder, entry["sha"]))
    return ListedTree(
        blobs,
        lambda sha: github.send("GET", f"{objects}/blobs/{sha}", accept="application/vnd.github.raw+json").content,
        is_whole=not folders,
    )


def _in_folder(repository: Repository, commit: str) -> Iterator[tuple[str, _Blob]]:
    listing = _git(repository, "ls-tree", "-r", "-z", "--long", "--end-of-options", commit)
    for line in listing.decode(errors="replace").split("\0")[:-1]:
        facts, _, path = line.partition("\t")
        mode, _, sha, size = facts.split()
        if mode in REGULAR_MODES and size.isdecimal():
            yield path, _Blob(sha, int(size))


def _git(repository: Repository, *arguments: str) -> bytes:
    try:
        return read_folder(Path(repository.name), *arguments)
    except GitFailed as failure:
        raise Invalid(f"git cannot read {repository.name}: {failure}") from None
