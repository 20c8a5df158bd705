"""Ends a walk, and keeps what it found."""

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict
from pilothouse.projects.explorations.candidates import LONGEST_TEXT
from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.explorations.records import changing, editable_exploration
from pilothouse.projects.explorations.schemas import StopReason


def finish_exploration(
    platform: Platform,
    tenant_id: str,
    exploration_id: str,
    stop_reason: StopReason | None = None,
    *,
    summary: str | None = None,
    error: str | None = None,
) -> Exploration:
    """With an `error` it has failed. One that has ended already only gains the summary."""
    summary, error = scrubbed([summary, error], platform.vault.scrubber(tenant_id))
    with changing(platform, tenant_id, exploration_id) as (_, exploration):
        exploration.summary = summary[:LONGEST_TEXT] if summary else exploration.summary
        if exploration.status in WALKING:
            _end(exploration, "failed" if error else "review", stop_reason)
            exploration.error_message = error and error[:LONGEST_TEXT]
    return exploration


def stop_exploration(platform: Platform, caller: Caller, exploration_id: str) -> Exploration:
    """The explorer sees it at its next tool call."""
    editable_exploration(platform, caller, exploration_id)
    with changing(platform, caller.tenant_id, exploration_id) as (_, exploration):
        if exploration.status not in WALKING:
            raise Conflict("This exploration has stopped already.")
        _end(exploration, "review", "stopped")
    return exploration


def _end(exploration: Exploration, status: str, stop_reason: StopReason | None) -> None:
    exploration.status, exploration.finished_at = status, now()
    # A walk that has met its budget runs on while it sums up.
    exploration.stop_reason = exploration.stop_reason or stop_reason
