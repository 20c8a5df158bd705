"""A batch that a browser posts, from its bytes to the store."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from pilothouse.access.platform import Platform
from pilothouse.core.errors import BadRequest, Invalid, describe_problem
from pilothouse.core.inflating import inflated
from pilothouse.recordings.schemas import Batch, BatchReply
from pilothouse.recordings.storing import OverLimit, add_events, count_dropped

DEEPEST = 512
OLDEST_MS = 24 * 3600 * 1000
NEWEST_MS = 60 * 1000
EVENT_START = re.compile(rb'"kind"\s*:\s*"(?:rrweb|console|marker)"')


@dataclass(frozen=True)
class Posted:
    body: bytes
    is_compressed: bool
    received_ms: int


def store_batch(platform: Platform, tenant_id: str, recording_id: str, posted: Posted) -> BatchReply:
    limits = platform.settings.recording_limits
    body, size = posted.body, len(posted.body)
    if posted.is_compressed and size <= limits.batch_bytes:
        body = b"".join(inflated(body, limits.batch_bytes))
    if max(size, len(body)) > limits.batch_bytes:
        # It is not parsed, so its events are counted by sight, as far as it was read.
        count_dropped(platform, tenant_id, recording_id, len(EVENT_START.findall(body)) or 1)
        raise OverLimit(f"The batch is over {limits.batch_bytes:,} bytes, after inflating. Send smaller batches.")
    document = _parsed(body)
    listed = document.get("recording_events") if isinstance(document, dict) else None
    if isinstance(listed, list) and len(listed) > limits.batch_events:
        count_dropped(platform, tenant_id, recording_id, len(listed))
        raise OverLimit(f"The batch has over {limits.batch_events:,} events. Send smaller batches.")
    events = _in_server_time(_checked(document), posted.received_ms)
    add_events(platform, tenant_id, recording_id, events, only_if_open=True)
    return BatchReply(stored=len(events))


def _parsed(body: bytes) -> Any:
    too_deep = Invalid(f"The batch nests more than {DEEPEST} levels deep. Leave the deepest elements out.")
    try:
        # The standard parser, since a page's text may hold half of a surrogate pair, which faster ones refuse.
        document = json.loads(body)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise BadRequest(f"The batch is not valid JSON: {error}.") from None
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(DEEPEST):
        inner = (each for outer in level for each in (outer.values() if type(outer) is dict else outer))
        if not (level := [each for each in inner if type(each) in (dict, list)]):
            return document
    raise too_deep


def _checked(document: Any) -> Batch:
    try:
        return Batch.model_validate(document)
    except ValidationError as error:
        problems = [describe_problem(each, each["loc"], "The batch") for each in error.errors()[:10]]
        raise Invalid(f"{problems[0]}.", errors=problems) from None


def _in_server_time(batch: Batch, received_ms: int) -> list[dict[str, Any]]:
    events = []
    for number, event in enumerate(batch.recording_events):
        since_sent = event.timestamp - batch.sent_at
        if not -OLDEST_MS <= since_sent <= NEWEST_MS:
            how_far = "a minute after" if since_sent > 0 else "24 hours before"
            raise Invalid(
                f"recording_events.{number}.timestamp is more than {how_far} sent_at. "
                "Take both from one clock, in milliseconds."
            )
        events.append({"kind": event.kind, "timestamp": received_ms + since_sent, "data": event.data})
    return events
