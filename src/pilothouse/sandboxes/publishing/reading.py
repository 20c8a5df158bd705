"""The latest pull request, with its state on GitHub, and whether a caller can publish."""

import logging
from datetime import timedelta

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import PilothouseError
from pilothouse.core.text import storable
from pilothouse.github.repositories import reading_client
from pilothouse.github.writing import write_access
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.publishers import require_publisher
from pilothouse.sandboxes.publishing.records import fail_if_stalled, has_stalled, latest_of, note_state
from pilothouse.sandboxes.publishing.remote import Remote, state_of
from pilothouse.sandboxes.publishing.schemas import Publishing, PullRequestRow
from pilothouse.sandboxes.publishing.screening import reads_files, require_readable
from pilothouse.sandboxes.records import load_sandbox, may_read_code

logger = logging.getLogger(__name__)

STATE_LASTS = timedelta(minutes=1)


def publishing_of(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox | None, subject: str) -> Publishing:
    caller.require_scope("runs:read")
    latest, published = current_pull_requests(sandboxes, caller.tenant_id, subject)
    reason = _refusal(sandboxes, caller, sandbox) if sandbox else "There is no sandbox to publish from."
    hidden = {} if may_read_code(caller, sandbox) else {"body": ""}  # Its evidence quotes the coding agent.
    return Publishing(
        pull_request=latest and PullRequestRow.model_validate(latest).model_copy(update=hidden),
        published=published and PullRequestRow.model_validate(published).model_copy(update=hidden),
        available=reason is None,
        unavailable_because=reason,
        patch_available=sandbox is not None and sandbox.is_ready and reads_files(sandboxes, sandbox),
    )


def _refusal(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox) -> str | None:
    try:
        require_readable(sandboxes, sandbox)
        require_publisher(caller, sandbox)
        return write_access(sandboxes.platform, caller, sandbox.as_repository()).reason
    except PilothouseError as refusal:
        return refusal.message


def current_pull_requests(
    sandboxes: Sandboxes, tenant_id: str, subject: str, state_lasts: timedelta = STATE_LASTS
) -> tuple[PullRequest | None, PullRequest | None]:
    """The latest, and the last that has a branch."""
    platform = sandboxes.platform
    with platform.database.read(tenant_id) as session:
        latest, published = latest_of(session, subject), latest_of(session, subject, with_branch=True)
    if latest and has_stalled(latest):
        with platform.database.write(tenant_id) as session:
            fail_if_stalled(platform, session, subject)
    elif published and _is_due(published, state_lasts):
        _read_state(sandboxes, tenant_id, published.id, state_lasts)
    else:
        return latest, published
    with platform.database.read(tenant_id) as session:
        return latest_of(session, subject), latest_of(session, subject, with_branch=True)


def _is_due(pull_request: PullRequest, state_lasts: timedelta) -> bool:
    read_at = pull_request.state_read_at
    return read_at is not None and pull_request.state != "merged" and now() - read_at >= state_lasts


def _read_state(sandboxes: Sandboxes, tenant_id: str, pull_request_id: str, state_lasts: timedelta) -> None:
    """The minute is claimed first, so that it holds across readers and when GitHub fails."""
    platform = sandboxes.platform
    with platform.database.write(tenant_id) as session:
        row = session.get_one(PullRequest, pull_request_id, with_for_update=True)
        if not (_is_due(row, state_lasts) and row.number):
            return
        row.state_read_at = now()
    repository = load_sandbox(platform, tenant_id, row.sandbox_id).as_repository()
    try:
        pull = Remote(reading_client(platform, tenant_id, repository, pulls=True), row.repository).pull(row.number)
    except PilothouseError as error:
        logger.warning("The state of %s#%d could not be read. %s", row.repository, row.number, error.message)
        return
    with platform.database.write(tenant_id) as session:
        row = session.get_one(PullRequest, pull_request_id, with_for_update=True)
        if (row.state, row.title) != (state_of(pull), title := storable(pull["title"])):
            row.title = title
            note_state(sandboxes, session, row, state_of(pull))
            platform.events.publish(tenant_id, "pull_request", row.id, row.status, session=session)
