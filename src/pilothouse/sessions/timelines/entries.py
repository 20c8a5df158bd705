"""The entries of the lanes, whatever they are derived from."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any, NamedTuple

from pilothouse.browser.typed import without_typed
from pilothouse.recordings.payloads import BROWSER_STATE_KEYS
from pilothouse.runs.schemas import ConversationMessage
from pilothouse.sessions.timeline_schemas import Lanes, LlmEntry, MessageEntry, ToolEntry

LANE_LENGTH = 2000
# One more than a lane holds shows that it had more.
ENOUGH = LANE_LENGTH + 1
_DEEPEST = 100


class Place(NamedTuple):
    """Where an entry lies on the axis, and in a trace."""

    id: str
    start: datetime
    duration_ms: float | None = None
    trace_id: str | None = None
    span_id: str | None = None

    def fields(self) -> dict[str, Any]:
        start = self.start.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return self._asdict() | {"start": start}


def no_lanes() -> Lanes:
    return Lanes(message=[], llm=[], tool=[], browser=[])


def cut_to_length(lanes: Lanes) -> bool:
    """Puts each lane in time order and keeps its earliest entries. True if any had more."""
    every: Sequence[list[Any]] = (lanes.message, lanes.llm, lanes.tool, lanes.browser)
    had_more = any(len(lane) > LANE_LENGTH for lane in every)
    for lane in every:
        lane.sort(key=attrgetter("start"))
        del lane[LANE_LENGTH:]
    return had_more


def without_browser_state(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, dict | list):
        return value
    if depth > _DEEPEST:
        return "(nested too deeply to show)"
    if isinstance(value, list):
        return [without_browser_state(item, depth + 1) for item in value]
    return {key: without_browser_state(item, depth + 1) for key, item in value.items() if key not in BROWSER_STATE_KEYS}


def text_of(message: ConversationMessage) -> str:
    return "\n".join(filter(None, [message.content, *(f"[{file.filename}]" for file in message.attachments)]))


def message_entry(place: Place, role: str, content: str, label: str | None = None) -> MessageEntry:
    return MessageEntry(**place.fields(), label=label or role.capitalize(), error=None, role=role, content=content)


def llm_entry(
    place: Place,
    model: str | None,
    *,
    tokens: tuple[int | None, int | None] = (None, None),
    cost: float | None = None,
    error: str | None = None,
) -> LlmEntry:
    return LlmEntry(
        **place.fields(),
        label=model or "Model call",
        error=error,
        model=model,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        cost=cost,
    )


def tool_entry(place: Place, name: str, arguments: Any, result: Any, error: str | None) -> ToolEntry:
    arguments, result, error = without_typed(name, *map(without_browser_state, (arguments, result)), error)
    return ToolEntry(**place.fields(), label=name, error=error, name=name, arguments=arguments, result=result)
