"""The lanes of the console's own runs: from their logs, their generations and their messages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from pilothouse.llm.prices import PriceBook
from pilothouse.runs.costs import cost_of
from pilothouse.runs.engine.activity import Activity
from pilothouse.runs.engine.tracing import span_id_of
from pilothouse.runs.models import UNFINISHED, Message, Run
from pilothouse.runs.views import message_view
from pilothouse.sessions.timeline_schemas import Lanes, LlmEntry, MessageEntry, ToolEntry
from pilothouse.sessions.timelines.entries import ENOUGH, Place, llm_entry, message_entry, text_of, tool_entry
from pilothouse.telemetry.values import parsed

_MILLISECOND = timedelta(milliseconds=1)


class Messages(NamedTuple):
    said: Sequence[Message]
    # By the ids of the run and the call.
    arguments: dict[tuple[str | None, str | None], Any]
    results: dict[tuple[str | None, str | None], Message]


def read_messages(session: Session, wanted: ColumnElement[bool]) -> Messages:
    earliest = select(Message).where(wanted).order_by(Message.id)
    says_something = or_(Message.content != "", Message.role == "user")
    said = session.scalars(earliest.where(Message.role != "tool", says_something).limit(ENOUGH)).all()
    asking = session.scalars(earliest.where(Message.tool_calls.is_not(None)).limit(ENOUGH))
    arguments = {(each.run_id, call["id"]): call["arguments"] for each in asking for call in each.tool_calls or ()}
    results = session.scalars(earliest.where(Message.role == "tool").limit(ENOUGH))
    return Messages(said, arguments, {(each.run_id, each.tool_call_id): each for each in results})


def add_runs(lanes: Lanes, runs: Sequence[Run], messages: Messages, prices: PriceBook) -> None:
    logs = {run.id: _RunLog(run) for run in runs}
    for message in messages.said:
        place = Place(f"message-{message.id}", message.created_at)
        if log := logs.get(message.run_id or ""):
            place = place._replace(trace_id=log.run.trace_id, span_id=log.span_behind(message))
        lanes.message.append(message_entry(place, message.role, text_of(message_view(message))))
    for log in logs.values():
        lanes.message += log.decisions()
        lanes.llm += log.model_calls(prices)
        lanes.tool += log.tool_calls(messages)


def tool_entry_id(run_id: str | None, call_id: object) -> str:
    return f"tool-{run_id}-{call_id}"


class _RunLog:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._answered_at = [datetime.fromisoformat(generation["created_at"]) for generation in run.generations]

    def span_behind(self, message: Message) -> str | None:
        turns = bisect_right(self._answered_at, message.created_at) if message.role == "assistant" else 0
        if turns:
            return str(self.run.generations[turns - 1]["id"])
        return None if self.run.status in UNFINISHED else span_id_of(self.run, "run")

    def decisions(self) -> Iterator[MessageEntry]:
        for line in self.run.logs:
            if line["kind"] == "person":
                place = self._place(f"person-{self.run.id}-{line['eid']}", _time_of(line), None, None)
                # A hand-back's detail is the person's guidance. Any other's is the agent's question.
                is_own = line["eid"].startswith("back-") or not line["detail"]
                content = line["detail"] or "" if is_own else f"In reply to: {line['detail']}"
                yield message_entry(place, "person", content, line["label"])

    def model_calls(self, prices: PriceBook) -> Iterator[LlmEntry]:
        lines = [line for line in self.run.logs if line["kind"] == "llm"]
        generations, failures = iter(self.run.generations), 0
        for number, (line, after) in enumerate(zip(lines, [*lines[1:], None], strict=False)):
            if line["status"] != "started":
                continue
            id, start = f"llm-{self.run.id}-{number}", _time_of(line)
            if after is None:
                yield llm_entry(self._place(id, start, None, None), line["label"])
            elif after["duration_ms"] is None:  # The run was stopped, or its process was.
                took = None if after["status"] == "started" else (_time_of(after) - start) / _MILLISECOND
                yield llm_entry(self._place(id, start, took, None), line["label"], error=after["detail"] or "Cut off.")
            elif after["status"] == "error":
                place = self._place(id, _start_of(after), after["duration_ms"], f"retry {failures}")
                yield llm_entry(place, line["label"], error=after["detail"])
                failures += 1
            elif generation := next(generations, None):
                yield self._answered(id, generation, prices)

    def _answered(self, id: str, generation: dict[str, Any], prices: PriceBook) -> LlmEntry:
        ended, tokens = datetime.fromisoformat(generation["created_at"]), generation["tokens"]
        took = timedelta(seconds=generation["duration_seconds"])
        return llm_entry(
            Place(id, ended - took, took / _MILLISECOND, self.run.trace_id, generation["id"]),
            generation["model"],
            tokens=(tokens["input"], tokens["output"]) if tokens["total"] else (None, None),
            cost=cost_of(generation, prices, ended.timestamp()),
        )

    def tool_calls(self, messages: Messages) -> Iterator[ToolEntry]:
        calls: dict[str, list[Activity]] = {}
        for line in self.run.logs:
            # Any other line of the kind `agent` is the whole work of an agent that is a plain function.
            if line["kind"] == "tool" or (line["kind"], line["label"]) == ("agent", "call_agent"):
                calls.setdefault(line["eid"], []).append(line)
        for call_id, lines in calls.items():
            key, last = (self.run.id, call_id), lines[-1]
            began = next((line for line in reversed(lines) if line["status"] == "started"), None)
            start, took = _start_of(last), last["duration_ms"]
            if took is None and began and began is not last:
                # A call that went on to wait for a person lies where it did its work, and not where the answer came.
                start = _time_of(began)
                if last["status"] != "waiting":
                    took = (_time_of(lines[lines.index(began) + 1]) - start) / _MILLISECOND
            told = messages.results.get(key)
            has_span = last["status"] in ("done", "error") and bool(told or began)
            yield tool_entry(
                self._place(tool_entry_id(*key), start, took, f"call {call_id}" if has_span else None),
                last["label"],
                told.tool_arguments if told else messages.arguments.get(key, began and parsed(began["detail"])),
                told and (told.tool_result if last["status"] == "error" else told.tool_error or told.tool_result),
                (told.tool_error if told else last["detail"]) if last["status"] == "error" else None,
            )

    def _place(self, id: str, start: datetime, duration_ms: float | None, step: str | None) -> Place:
        return Place(id, start, duration_ms, self.run.trace_id, step and span_id_of(self.run, step))


def _time_of(line: Activity) -> datetime:
    return datetime.fromisoformat(line["at"])


def _start_of(line: Activity) -> datetime:
    took: float = line["duration_ms"] or 0
    return _time_of(line) - _MILLISECOND * took
