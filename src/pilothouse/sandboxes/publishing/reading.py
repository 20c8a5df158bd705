"""The latest pull request, with its state on GitHub, and whether a caller can publish."""

import logging
from datetime import timedelta

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import PilothouseError
from pilothouse.core.text import storable
from pilothouse.github.repositories import reading_client
from pilothouse.github.writing import write_access
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.publishers import require_publisher
from pilothouse.sandboxes.publishing.records import fail_if_stalled, has_stalled, latest_of
from pilothouse.sandboxes.publishing.remote import Remote, state_of
from pilothouse.sandboxes.publishing.schemas import Publishing, PullRequestRow
from pilothouse.sandboxes.publishing.screening import reads_files, require_readable
from pilothouse.sandboxes.records import load_sandbox

logger = logging.getLogger(__name__)

STATE_LASTS = timedelta(minutes=1)


def publishing_of(sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, subject: str) -> Publishing:
    caller.require_scope("runs:read")
    latest, published = current_pull_requests(sandboxes.platform, caller.tenant_id, subject)
    try:
        require_readable(sandboxes, sandbox)
        require_publisher(caller, sandbox)
        reason = write_access(sandboxes.platform, caller, sandbox.as_repository()).reason
    except PilothouseError as refusal:
        reason = refusal.message
    return Publishing(
        pull_request=latest and PullRequestRow.model_validate(latest),
        published=published and PullRequestRow.model_validate(published),
        available=reason is None,
        unavailable_because=reason,
        patch_available=sandbox.is_ready and reads_files(sandboxes, sandbox),
    )


def current_pull_requests(
    platform: Platform, tenant_id: str, subject: str
) -> tuple[PullRequest | None, PullRequest | None]:
    """The latest, and the last that has a branch."""
    with platform.database.read(tenant_id) as session:
        latest, published = latest_of(session, subject), latest_of(session, subject, with_branch=True)
    if latest and has_stalled(latest):
        with platform.database.write(tenant_id) as session:
            fail_if_stalled(platform, session, subject)
    elif published and _is_due(published):
        _read_state(platform, tenant_id, published.id)
    else:
        return latest, published
    with platform.database.read(tenant_id) as session:
        return latest_of(session, subject), latest_of(session, subject, with_branch=True)


def _is_due(pull_request: PullRequest) -> bool:
    read_at = pull_request.state_read_at
    return read_at is not None and pull_request.state != "merged" and now() - read_at >= STATE_LASTS


def _read_state(platform: Platform, tenant_id: str, pull_request_id: str) -> None:
    """The minute is claimed first, so that it holds across readers and when GitHub fails."""
    with platform.database.write(tenant_id) as session:
        row = session.get_one(PullRequest, pull_request_id, with_for_update=True)
        if not (_is_due(row) and row.number):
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
        if (row.state, row.title) != (found := (state_of(pull), storable(pull["title"]))):
            row.state, row.title = found
            platform.events.publish(tenant_id, "pull_request", row.id, row.status, session=session)
