"""Commits, branches and pull requests through GitHub's API. No git process is involved, so none holds the token."""

import base64
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from pilothouse.github.client import GitHub, GitHubError, GitHubRateLimited
from pilothouse.sandboxes.publishing.edits import Edit

LONGEST_WAIT, MOST_WAITS = 120, 3


@dataclass(frozen=True)
class Remote:
    github: GitHub
    repository: str

    def tree_of(self, commit: str) -> str:
        return str(self.github.get(self._path(f"git/commits/{commit}"))["tree"]["sha"])

    def head_of(self, branch: str) -> str | None:
        try:
            return str(self.github.get(self._path(f"git/ref/heads/{branch}"))["object"]["sha"])
        except GitHubError as error:
            if error.github_status == 404:
                return None
            raise

    def write_commit(
        self, edits: Sequence[Edit], base_tree: str, parent: str, message: str, on_progress: Callable[[], None]
    ) -> str:
        """It names no author, so GitHub records the token's identity, and signs it for an App."""
        entries = []
        for edit in edits:
            content = {"content": base64.b64encode(edit.after).decode(), "encoding": "base64"}
            blob = self._create("git/blobs", content)["sha"] if edit.mode else None
            entries.append({"path": edit.path, "mode": edit.mode or edit.base_mode, "type": "blob", "sha": blob})
            on_progress()
        entries.sort(key=lambda entry: entry["sha"] is not None)  # What goes makes room for what comes.
        tree = self._create("git/trees", {"base_tree": base_tree, "tree": entries})["sha"]
        return str(self._create("git/commits", {"message": message, "tree": tree, "parents": [parent]})["sha"])

    def create_branch(self, branch: str, commit: str) -> None:
        self._create("git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})

    def fast_forward(self, branch: str, commit: str) -> None:
        self.github.patch(self._path(f"git/refs/heads/{branch}"), {"sha": commit, "force": False})

    def open_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Any:
        """Or finds the one that an earlier try, or a person, opened for the branch."""
        try:
            return self._create("pulls", {"head": branch, "base": base, "title": title, "body": body, "draft": draft})
        except GitHubError as error:
            if "already exists" in error.github_message:
                head = f"{self.repository.partition('/')[0]}:{branch}"
                if found := self.github.get(self._path("pulls"), head=head, base=base, state="open"):
                    return found[0]
            raise

    def pull(self, number: int) -> Any:
        return self.github.get(self._path(f"pulls/{number}"))

    def _create(self, path: str, body: object) -> Any:
        """GitHub allows about 80 writes a minute, which a publish of many files has to wait out."""
        for _ in range(MOST_WAITS):
            try:
                return self.github.post(self._path(path), body)
            except GitHubRateLimited as limit:
                if not limit.retry_after or limit.retry_after > LONGEST_WAIT:
                    raise
                time.sleep(limit.retry_after)
        return self.github.post(self._path(path), body)

    def _path(self, rest: str) -> str:
        return quote(f"/repos/{self.repository}/{rest}")


def state_of(pull: Any) -> str:
    if pull["state"] == "closed":
        return "merged" if pull.get("merged_at") or pull.get("merged") else "closed"
    return "draft" if pull.get("draft") else "open"
