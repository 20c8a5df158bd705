"""Does a queued publish. Taken up again after a crash, it goes on from what GitHub already has."""

import logging
from typing import Any

from pilothouse.core.errors import Conflict, Overloaded, PilothouseError
from pilothouse.core.text import storable
from pilothouse.github.client import GitHubError
from pilothouse.github.writing import writing_client
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import UNDER_WAY, PullRequest
from pilothouse.sandboxes.publishing.publishers import publisher_of, require_publisher
from pilothouse.sandboxes.publishing.records import STALLED, has_stalled, move, note_state
from pilothouse.sandboxes.publishing.remote import Remote, state_of
from pilothouse.sandboxes.publishing.screening import Screening
from pilothouse.sandboxes.publishing.secrets import masked
from pilothouse.sandboxes.publishing.terms import Terms
from pilothouse.sandboxes.records import load_sandbox

logger = logging.getLogger(__name__)

NO_DRAFTS = "GitHub opens no draft pull request in this repository: a private one needs a paid plan for drafts."


class _GivenUp(Exception):
    """The publish was marked as stalled meanwhile."""


def run_publish(sandboxes: Sandboxes, tenant_id: str, job: dict[str, Any]) -> None:
    work = _Publish(sandboxes, tenant_id, job["pull_request_id"], job["attempt"])
    try:
        try:
            work.run()
        except (_GivenUp, Overloaded):
            raise
        except Exception as error:
            work.fail(error)
    except _GivenUp:
        logger.warning("The publish of %s had already ended, so its job stopped.", job["pull_request_id"])


class _Publish:
    row: PullRequest

    def __init__(self, sandboxes: Sandboxes, tenant_id: str, pull_request_id: str, attempt: str) -> None:
        self.sandboxes, self.platform = sandboxes, sandboxes.platform
        self.tenant_id, self.id, self.attempt = tenant_id, pull_request_id, attempt

    def run(self) -> None:
        self.record()
        sandbox = load_sandbox(self.platform, self.tenant_id, self.row.sandbox_id)
        caller = publisher_of(self.sandboxes, self.row)
        require_publisher(caller, sandbox)
        remote = Remote(writing_client(self.platform, caller, sandbox.as_repository()), self.row.repository)
        if self.row.request["digests"]:
            self.push(remote, sandbox)
        if self.row.operation == "update":
            return self.record("published")
        row = self.row
        pull = remote.open_pull(row.branch, row.base_branch, row.title, row.body, draft=row.operation != "regular")
        return self.record("published", state_of(pull), number=pull["number"], url=pull["html_url"])

    def push(self, remote: Remote, sandbox: Sandbox) -> None:
        request, branch = self.row.request, self.row.branch
        head = remote.head_of(branch)
        if not head or head != request.get("commit"):
            screening = Screening(self.sandboxes, sandbox, Terms(**request["terms"]))
            edits, base_tree = screening.chosen(request["digests"]), remote.tree_of(screening.base_commit)
            parent = self.parent_on(remote, head, screening.base_commit)
            head = remote.write_commit(edits, base_tree, parent, request["message"], self.record)
            self.record(pending_commit=head, request=request | {"commit": head})
            try:
                (remote.fast_forward if self.row.number else remote.create_branch)(branch, head)
            except GitHubError as error:
                if (found := remote.head_of(branch)) != head:  # Else only the reply was lost.
                    raise self.taken() if found and found != parent and error.github_status == 422 else error from None
        self.record(head_commit=head, base_commit=sandbox.commit, files=request["digests"], pending_commit=None)

    def parent_on(self, remote: Remote, head: str | None, checked_out: str) -> str:
        row = self.row
        if not row.number:
            if head:
                raise self.taken()
            return checked_out
        self.record(state=(state := state_of(remote.pull(row.number))))
        if state in ("closed", "merged"):
            raise Conflict(f"The pull request #{row.number} is {state}. Open a new one.", code="pull_request_closed")
        if not head:
            raise Conflict(f"The branch {row.branch} is no longer on GitHub.", code="branch_moved")
        # A sandbox of the branch itself holds all that the branch had then, whoever wrote it.
        if head not in (row.pending_commit, row.head_commit if row.base_commit == checked_out else checked_out):
            raise self.taken()
        return head

    def taken(self) -> Conflict:
        branch = self.row.branch
        if self.row.number:
            message = f"The branch {branch} has commits that were not published from here, so it is left as it is."
            return Conflict(message, code="branch_moved")
        return Conflict(f"The branch {branch} already exists on GitHub. Choose another name.", code="branch_exists")

    def fail(self, error: Exception) -> None:
        if isinstance(error, PilothouseError):
            code, message = error.code, error.message
        else:
            logger.error("The publish of %s failed.", self.id, exc_info=error)
            code, message = "internal_error", "The publish failed unexpectedly. The console's log has the cause."
        if isinstance(error, GitHubError):
            if error.github_status in (403, 404):
                code, message = "write_refused", f"{message} Check what the connection may write, or download a patch."
            elif error.github_status == 422 and "draft pull requests are not supported" in message.lower():
                code, message = "drafts_unsupported", NO_DRAFTS
        shown = masked(storable(message).encode(), self.platform.vault.scrubber(self.tenant_id)).decode()
        self.record("failed", error_code=code, error_message=shown)

    def record(self, status: str = "running", state: str | None = None, **changes: object) -> None:
        with self.platform.database.write(self.tenant_id) as session:
            row = session.get(PullRequest, self.id, with_for_update=True)
            if row and row.attempt == self.attempt and row.status in UNDER_WAY:
                if not has_stalled(row):
                    self.row = row
                    if state:
                        note_state(self.sandboxes, session, row, state)
                    return move(self.platform, session, row, status, **changes)
                move(self.platform, session, row, "failed", error_code="stalled", error_message=STALLED)
        raise _GivenUp
