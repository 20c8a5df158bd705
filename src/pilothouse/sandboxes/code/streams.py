"""Reads what Claude Code (`stream-json`) and Codex (`--json`) print. A field may be missing or of another type."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pilothouse.sandboxes.code.schemas import TranscriptEntry as Entry

Event = dict[str, Any]

ENDINGS = ("result", "turn.completed", "turn.failed")
# The argument that best says what one of Claude Code's tools acts on.
SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill")
CLAUDE_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
CLAUDE_FAILURES = {"error_max_turns": "It reached the limit on turns. Raise claude_code_max_turns, or ask for less."}


@dataclass
class Summary:
    has_ended: bool = False
    error: str | None = None
    result: str | None = None
    num_turns: int | None = None
    duration_ms: float | None = None
    total_cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def add(self, event: Event) -> None:
        kind, usage, item = event.get("type"), _object(event.get("usage")), _object(event.get("item"))
        if kind == "item.completed" and item.get("type") == "agent_message":
            self.result = _text(item.get("text"))
        if kind not in ENDINGS:
            return
        self.has_ended, self.error = True, None
        self.input_tokens, self.output_tokens = _count(usage.get("input_tokens")), _count(usage.get("output_tokens"))
        if kind == "turn.failed":
            self.error = _text(_object(event.get("error")).get("message")) or "Its turn failed."
        elif kind == "result":
            self._add_claudes(event, usage)

    def _add_claudes(self, event: Event, usage: Event) -> None:
        self.num_turns, self.duration_ms = _count(event.get("num_turns")), _number(event.get("duration_ms"))
        self.total_cost_usd = _number(event.get("total_cost_usd"))
        self.input_tokens = _count(sum(_count(usage.get(part)) or 0 for part in CLAUDE_INPUT)) if usage else None
        said, subtype = _text(event.get("result")), _text(event.get("subtype"))
        if event.get("is_error") or subtype != "success":
            errors = " ".join(map(_text, _list(event.get("errors"))))
            self.error = CLAUDE_FAILURES.get(subtype) or said or errors or f"It ended with {subtype or 'an error'}."
        else:
            self.result = said


def entries_of(event: Event) -> Iterator[Entry]:
    kind = event.get("type")
    if kind in ("assistant", "user"):
        for block in _list(_object(event.get("message")).get("content")):
            yield from _claude_block(_object(block), is_assistants=kind == "assistant")
    elif kind == "system" and event.get("subtype") == "api_retry":
        yield Entry(kind="notice", text=f"The model's API failed ({event.get('error')}). Trying again.")
    elif kind in ("item.started", "item.completed"):
        yield from _codex_item(_object(event.get("item")), is_done=kind == "item.completed")
    elif kind == "error":
        yield Entry(kind="notice", text=_text(event.get("message")))
    elif kind == "raw":
        yield Entry(kind="notice", text=_text(event.get("text")))


def _claude_block(block: Event, *, is_assistants: bool) -> Iterator[Entry]:
    kind = block.get("type")
    if kind == "text" and is_assistants and (text := _text(block.get("text"))):
        yield Entry(kind="text", text=text)
    elif kind == "thinking" and (text := _text(block.get("thinking"))):
        yield Entry(kind="thinking", text=text)
    elif kind == "tool_use":
        given, name = _object(block.get("input")), _text(block.get("name"))
        subject = next((_text(given[key]) for key in SUBJECTS if key in given), "")
        yield Entry(kind="call", name=name, text=subject, call_id=_text(block.get("id")), arguments=given)
    elif kind == "tool_result":
        text, call_id = _content(block.get("content")), _text(block.get("tool_use_id"))
        yield Entry(kind="result", text=text, call_id=call_id, is_error=bool(block.get("is_error")))


def _codex_item(item: Event, *, is_done: bool) -> Iterator[Entry]:
    kind, call_id = item.get("type"), _text(item.get("id"))
    if call := _codex_call(item):
        # A call is given again with its result, as some kinds have no event for their start.
        name, subject, output = call
        yield Entry(kind="call", name=name, text=subject, call_id=call_id)
        if is_done:
            has_failed = item.get("status") in ("failed", "declined") or bool(item.get("exit_code"))
            yield Entry(kind="result", text=output, call_id=call_id, is_error=has_failed)
    elif is_done and kind in ("agent_message", "reasoning"):
        yield Entry(kind="text" if kind == "agent_message" else "thinking", text=_text(item.get("text")))
    elif is_done and kind == "error":
        yield Entry(kind="notice", text=_text(item.get("message")))


def _codex_call(item: Event) -> tuple[str, str, str] | None:
    """Its name, what it acts on, and its output."""
    match item.get("type"):
        case "command_execution":
            return "Command", _text(item.get("command")), _text(item.get("aggregated_output"))
        case "file_change":
            changes = [(_text(each.get("kind")), _text(each.get("path"))) for each in _objects(item.get("changes"))]
            return "Edit", ", ".join(path for _, path in changes), "\n".join(map(" ".join, changes))
        case "mcp_tool_call":
            output = _content(_object(item.get("result")).get("content"))
            error = _text(_object(item.get("error")).get("message"))
            return _text(item.get("tool")), _text(item.get("server")), output or error
        case "web_search":
            return "Search", _text(item.get("query")), ""
        case "todo_list":
            return "Plan", "", "\n".join(_text(each.get("text")) for each in _objects(item.get("items")))
    return None


def _content(content: Any) -> str:
    return _text(content) or "\n".join(_text(part.get("text")) for part in _objects(content))


def _object(value: Any) -> Event:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _objects(value: Any) -> list[Event]:
    return [_object(each) for each in _list(value)]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**31 else None


def _count(value: Any) -> int | None:
    return None if (number := _number(value)) is None else int(number)
