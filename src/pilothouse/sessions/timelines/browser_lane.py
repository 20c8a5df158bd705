"""The browser lane: what recordings hold besides the page itself."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.recordings.models import EventRow, Recording
from pilothouse.recordings.reading import earliest_events
from pilothouse.sessions.timeline_schemas import BrowserEntry, Lanes, ToolEntry
from pilothouse.sessions.timelines.entries import ENOUGH, Place, without_browser_state
from pilothouse.sessions.timelines.run_lanes import tool_entry_id
from pilothouse.telemetry.values import as_amount, as_text, shortened
from pilothouse.traces.store.interface import moment_at

_KINDS = ("action", "console", "marker")
_LABEL_LENGTH = 120
_IDLE_MS = 10_000
_MARKERS = {
    "opened": "Opened a tab",
    "navigated": "Navigated",
    "closed": "Closed a tab",
    "tab": "Switched tab",
    "control_returned": "Handed back",
}

Event = dict[str, Any]


def add_recordings(
    lanes: Lanes, platform: Platform, tenant_id: str, recordings: Sequence[Recording], traces_of_runs: dict[str, str]
) -> None:
    if not recordings:
        return
    by_id, calls = {recording.id: recording for recording in recordings}, {entry.id: entry for entry in lanes.tool}
    events: dict[str, list[Event]] = {}
    for recording_id, event in earliest_events(platform, tenant_id, by_id, _KINDS, ENOUGH):
        events.setdefault(recording_id, []).append(event)
    for recording_id, own in events.items():
        recording = by_id[recording_id]
        lanes.browser += _entries(recording, own, traces_of_runs.get(recording.run_id or ""), calls)


def page_activity(platform: Platform, tenant_id: str, recordings: Sequence[Recording]) -> list[tuple[int, int]]:
    """From the rows' times alone. Stretches with no idle time between them are one."""
    rows = select(EventRow.first_ms, EventRow.last_ms).order_by(EventRow.first_ms)
    rows = rows.where(EventRow.recording_id.in_([each.id for each in recordings]), EventRow.kind == "rrweb")
    stretches: list[tuple[int, int]] = []
    with platform.database.read(tenant_id) as session:
        for first, last in session.execute(rows) if recordings else ():
            if stretches and first - stretches[-1][1] <= _IDLE_MS:
                stretches[-1] = stretches[-1][0], max(last, stretches[-1][1])
            else:
                stretches.append((first, last))
    return stretches


def _entries(
    recording: Recording, events: list[Event], trace_id: str | None, calls: dict[str, ToolEntry]
) -> Iterator[BrowserEntry]:
    alike: Counter[str] = Counter()
    for number, event in enumerate(events):
        kind, data, error = event["kind"], without_browser_state(event["data"]), None
        fields = data if isinstance(data, dict) else {}
        # Not by its number, which a late batch would change.
        alike[name := f"{kind}-{recording.id}-{event['timestamp']}"] += 1
        place = Place(f"{name}-{alike[name]}", moment_at(event["timestamp"] * 1000), None, trace_id)
        if kind == "action":
            # Only the server writes an action, and it has masked what was typed.
            label, error = as_text(fields.get("name")), fields.get("error")
            call = calls.get(tool_entry_id(recording.run_id, fields.get("call_id")))
            span_id = call.span_id if call else None
            place = place._replace(duration_ms=as_amount(fields.get("duration_ms")), span_id=span_id)
        elif kind == "console":
            label = as_text(fields.get("message", data)) or "Console"
            error = label if fields.get("level") == "error" else None
        elif _marks(event, "control_taken"):
            kind, label = "person", f"{as_text(fields.get('by') or 'A person')} had the browser"
            place = place._replace(duration_ms=_held_for(recording, events, number))
        else:
            marked = as_text(fields.get("type") or fields.get("label") or "Marker")
            label = ": ".join(filter(None, [_MARKERS.get(marked, marked), as_text(fields.get("url") or "")]))
        yield BrowserEntry(
            **place.fields(),
            label=shortened(label, _LABEL_LENGTH),
            error=as_text(error) if error else None,
            kind=kind,
            recording_id=recording.id,
            data=data,
        )


def _held_for(recording: Recording, events: list[Event], taken: int) -> float | None:
    """None while the person still has it."""
    endings = (each for each in events[taken + 1 :] if _marks(each, "control_returned", "control_taken"))
    ending = next(endings, None)
    until_ms = ending["timestamp"] if ending else None if recording.status == "recording" else recording.last_ms
    return None if until_ms is None else float(until_ms - events[taken]["timestamp"])


def _marks(event: Event, *types: str) -> bool:
    return event["kind"] == "marker" and isinstance(event["data"], dict) and event["data"].get("type") in types
