"""Reads a repository at the commit that a ref names, and keeps what was found for as long as the ref stays there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from pilothouse.access.platform import Platform
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.repositories import Repository, reading_client
from pilothouse.github.trees import ListedTree, open_tree, resolve_commit
from pilothouse.projects.picking.kept import Kept
from pilothouse.sandboxes.guest.sources import is_listed

T = TypeVar("T")

MOST_LISTINGS = 24
TOKEN_SECONDS = 600
NOT_WHOLE = "The repository is too large to list whole, so only its first folders were read."


@dataclass(frozen=True)
class Commit:
    tenant_id: str
    repository: Repository
    sha: str
    github: GitHub | None


class Commits:
    """One for each process."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._findings: Kept[Any] = Kept()
        # An installation's token, which reads one repository, would cost a call each time.
        self._clients: Kept[GitHub] = Kept(TOKEN_SECONDS)

    def resolve(self, tenant_id: str, repository: Repository, ref: str | None) -> Commit | None:
        try:
            return self._resolve(tenant_id, repository, ref)
        except GitHubError as error:
            if not repository.installation_id or error.github_status not in (401, 403, 404):
                raise
        self._clients.forget((tenant_id, repository))  # Asking for a new token says what became of the installation.
        return self._resolve(tenant_id, repository, ref)

    def study(self, commit: Commit, subject: str, find: Callable[[ListedTree], T]) -> T:
        key = commit.tenant_id, commit.repository.name, commit.sha, subject
        found: T = self._findings.get(key, lambda: find(self._tree_of(commit)))
        return found

    def _resolve(self, tenant_id: str, repository: Repository, ref: str | None) -> Commit | None:
        new_client = partial(reading_client, self._platform, tenant_id, repository)
        github = self._clients.get((tenant_id, repository), new_client) if repository.installation_id else None
        sha = resolve_commit(self._platform, tenant_id, repository, ref, github)
        return Commit(tenant_id, repository, sha, github) if sha else None

    def _tree_of(self, commit: Commit) -> ListedTree:
        where = commit.tenant_id, commit.repository, commit.sha, commit.github
        return open_tree(self._platform, *where, most_listings=MOST_LISTINGS, enters=is_listed)


def no_such_ref(repository: Repository, ref: str | None) -> str:
    if ref is None:
        return f"{repository.name} has no commit yet. Push one first."
    return f"{repository.name} has no branch, tag or commit named {ref}."
