"""What a caller may do with a recording."""

import re
from typing import Any, get_args

import msgspec

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import BadRequest, Forbidden, Invalid
from pilothouse.recordings.models import EventRow, Recording
from pilothouse.recordings.permission import require_managing
from pilothouse.recordings.reading import Place, find_recording, load_recording, page_of, recording_row
from pilothouse.recordings.schemas import Kind, RecordingRow
from pilothouse.recordings.storing import end_recording, forget_recordings, open_recording, require_open
from pilothouse.runs.conversations.stored import find_conversation

KINDS = get_args(Kind)
CURSOR = re.compile(r"(-?[0-9]{1,18})\.([0-9]{1,18})")


def start_visit(platform: Platform, caller: Caller, conversation_id: str | None) -> RecordingRow:
    """Each visit to the workbench has a recording of its own."""
    _require_capture(platform, caller)
    if not conversation_id or conversation_id.isspace():
        raise BadRequest("Send agent_context_id, the id of the conversation to record.")
    with platform.database.read(caller.tenant_id) as session:
        conversation = find_conversation(session, conversation_id)
    links = {"agent_id": conversation.agent_id, "conversation_id": conversation.id, "actor_id": caller.actor_id}
    return recording_row(open_recording(platform, caller.tenant_id, source="dashboard", **links))


def admit_batch(platform: Platform, caller: Caller, recording_id: str) -> None:
    """For a batch that comes without an ingest token."""
    _require_capture(platform, caller)
    require_open(load_recording(platform, caller.tenant_id, recording_id))


def complete(platform: Platform, caller: Caller, recording_id: str) -> RecordingRow:
    caller.require("run_agents", scope="workflows:run", audited=False)
    end_recording(platform, caller.tenant_id, recording_id)
    return recording_row(load_recording(platform, caller.tenant_id, recording_id))


def read(platform: Platform, caller: Caller, recording_id: str) -> RecordingRow:
    caller.require_scope("runs:read")
    return recording_row(load_recording(platform, caller.tenant_id, recording_id))


def read_events(
    platform: Platform, caller: Caller, recording_id: str, kinds: str, limit: int, after: str | None
) -> dict[str, Any]:
    """An `EventPage`, whose events are still the JSON that was stored."""
    read(platform, caller, recording_id)
    page = page_of(platform, caller.tenant_id, recording_id, _kinds(kinds), limit, _place(after) if after else None)
    return {
        "events": [_events_row(row, events) for row, events in page.rows],
        "has_more": page.next_after is not None,
        "next_after": page.next_after and "{}.{}".format(*page.next_after),
    }


def delete(platform: Platform, caller: Caller, recording_id: str) -> None:
    require_managing(platform, caller, recording_id)
    with platform.database.write(caller.tenant_id) as session:
        recording = find_recording(session, recording_id, lock=True)
        forget_recordings(platform, session, Recording.id == recording.id)
        platform.events.publish(caller.tenant_id, "recording", recording.id, "deleted", session=session)


def _require_capture(platform: Platform, caller: Caller) -> None:
    caller.require("run_agents", scope="workflows:run", audited=False)
    if not platform.settings.capture_dashboard_sessions:
        raise Forbidden(
            "This console does not record its workbench. The setting is capture_dashboard_sessions.",
            code="capture_disabled",
        )


def _kinds(listed: str) -> set[str]:
    kinds = set(listed.lower().replace(",", " ").split()) or {"rrweb"}
    if not kinds.issubset(KINDS):
        raise Invalid(f"kind: name one or more of {', '.join(KINDS)}, with commas between them.")
    return kinds


def _place(cursor: str) -> Place:
    if found := CURSOR.fullmatch(cursor):
        return int(found[1]), int(found[2])
    raise Invalid("after: send the next_after of the previous page.")


def _events_row(row: EventRow, events: bytes | None) -> dict[str, Any]:
    fields = {name: getattr(row, name) for name in ("id", "kind", "first_ms", "last_ms", "event_count")}
    return fields | {"events": msgspec.Raw(events or b"[]"), "damaged": events is None}
