"""A run's activity feed."""

from typing import Any

from pilothouse.core.database import now

LONGEST_DETAIL = 1200

Activity = dict[str, Any]


def activity(
    eid: str, kind: str, label: str, status: str, detail: str | None = None, duration_ms: float | None = None
) -> Activity:
    if detail:
        detail = detail[:LONGEST_DETAIL].encode()[:LONGEST_DETAIL].decode(errors="ignore")
    entry = {"at": now().isoformat(), "eid": eid, "kind": kind, "label": label, "status": status}
    return entry | {"detail": detail or None, "duration_ms": duration_ms}


def closing_entries(feed: list[Activity], why: str | None, status: str = "error") -> list[Activity]:
    """One for each thing that was under way when the run stopped."""
    latest = {entry["eid"]: entry for entry in feed}.values()
    unfinished = [entry for entry in latest if entry["status"] in ("started", "waiting")]
    return [activity(entry["eid"], entry["kind"], entry["label"], status, why) for entry in unfinished]
