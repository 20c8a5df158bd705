"""One trace for a person: its figures, its waterfall and its conversation."""

import json
import shutil
import sys
from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len

from pilothouse.cli.terminal import fitted, moment, painted, visible, wrapped
from pilothouse.cli.traces.lines import COLOURS, agent_of, outcome_of, tokens_of
from pilothouse.scoring.formats import display
from pilothouse.scoring.text import clipped

MOST_SPANS, LONGEST_TEXT, LONGEST_ERROR = 200, 2000, 300
NARROWEST, WIDTH_IN_A_PIPE, WIDTH_FOR_TOKENS = 30, 100, 80
SPAN_COLOURS = {"agent": "blue", "root": "blue", "llm": "magenta", "embedding": "magenta", "tool": "cyan"}
ROLE_COLOURS = {"system": "dim", "user": "blue", "assistant": "magenta", "tool": "cyan"}


def detail_lines(trace: Any, full: bool) -> Iterator[str]:
    width = max(shutil.get_terminal_size((WIDTH_IN_A_PIPE, 24)).columns, NARROWEST)
    page = _Page(width, full)
    yield from page.figures(trace)
    yield ""
    yield from page.waterfall(trace["spans"])
    for message in trace["messages"]:
        yield ""
        yield from page.turn(message)
    if hint := trace["capture_hint"]:
        yield ""
        yield from page.text(f"No messages were sent. To see them, set {hint['switch']} in {hint['library']}.")
    if page.left_something_out:
        yield ""
        yield from page.text("--full shows what was left out.", colour="dim")


class _Page:
    def __init__(self, width: int, full: bool) -> None:
        self._width, self._full = width, full
        self.left_something_out = False

    def figures(self, trace: Any) -> Iterator[str]:
        outcome, tokens = outcome_of(trace), trace["tokens"]
        agent = ".".join(filter(None, [agent_of(trace), trace["action"]]))
        yield from self.text(f"{agent}  {trace['trace_id']}", colour="bold")
        state = ": ".join(filter(None, [trace["error_class"] and f"error ({trace['error_class']})", trace["error"]]))
        yield from self.text(state or outcome, colour=COLOURS[outcome])
        figures: list[Any] = [
            display.duration(trace["duration_ms"]),
            trace["waiting_ms"] and f"waited {display.duration(trace['waiting_ms'])} for a person",
            trace["model"],
            (tokens["input"] or tokens["output"]) and f"{tokens['input'] or 0:,} in, {tokens['output'] or 0:,} out",
            trace["cost"] is not None and display.money(trace["cost"], trace["cost_estimated"]),
        ]
        place = [moment(trace["timestamp"]), *(trace[name] for name in ("service", "environment", "release", "source"))]
        scores = [_score(score) for score in trace["scores"]]
        for facts in (figures, place, scores):
            if any(facts):
                yield from self.text(" · ".join(filter(None, facts)))

    def waterfall(self, spans: list[Any]) -> Iterator[str]:
        shown = spans if self._full else _most_telling(spans)
        total = max(span["start"] + span["duration"] for span in spans) or 1
        has_tokens = self._width >= WIDTH_FOR_TOKENS
        room = self._width - (20 if has_tokens else 11)
        indents = ["  " * min(span["nested"], room // 8) for span in shown]
        labels = [
            indent + "✗ " * (span["status"] == "error") + span["name"]
            for indent, span in zip(indents, shown, strict=True)
        ]
        label_width = max(min(max(cell_len(visible(label)) for label in labels), room // 2), 4)
        track = room - label_width

        def row(label: str, bar: str, took: str, tokens: str) -> str:
            return f"{fitted(label, label_width)} {bar} {took:>9}{f' {tokens:>8}' * has_tokens}".rstrip()

        yield painted(row("Span", "0" + display.duration(total).rjust(track - 1), "Took", "Tokens"), "bold")
        for span, indent, label in zip(shown, indents, labels, strict=True):
            start = min(max(int(span["start"] / total * track), 0), track - 1)
            end = min(max(round((span["start"] + span["duration"]) / total * track), start + 1), track)
            colour = "red" if span["status"] == "error" else SPAN_COLOURS.get(span["type"], "dim")
            bar = " " * start + painted("━" * (end - start), colour) + " " * (track - end)
            yield row(
                label, bar, display.duration(span["duration"]), tokens_of(span["tokens"]) if span["tokens"] else ""
            )
            if span["error"]:
                yield from self.text(span["error"], f"{indent}  ", "red", LONGEST_ERROR)
        if more := len(spans) - len(shown):
            self.left_something_out = True
            yield f"And {more:,} more spans."

    def turn(self, message: Any) -> Iterator[str]:
        result: Any = next((part for part in message["parts"] if part["type"] == "tool_result"), {})
        yield from self.text(f"{message['role']} {result.get('name') or ''}", colour=ROLE_COLOURS[message["role"]])
        for part in message["parts"]:
            if part["type"] == "reasoning" and part.get("content"):
                yield from self.text(f"(reasoning) {part['content']}", "  ", "dim")
        if message["content"] and message["content"] != result.get("error"):
            yield from self.text(message["content"], "  ")
        for part in message["parts"]:
            if part["type"] == "tool_call":
                arguments = json.dumps(part.get("arguments") or {}, ensure_ascii=False)
                yield from self.text(f"→ {part.get('name') or 'tool'} {arguments}", "  ", "cyan")
            elif part.get("error"):
                yield from self.text(f"✗ {part['error']}", "  ", "red")
            elif part["type"] in ("image", "file", "other"):
                yield from self.text(f"[{' '.join(filter(None, [part['type'], part.get('name')]))}]", "  ", "dim")

    def text(self, text: str, indent: str = "", colour: str = "", longest: int = LONGEST_TEXT) -> Iterator[str]:
        """Wrapped on a terminal. In a pipe a line stays whole, for `grep`."""
        if len(text) > longest and not self._full:
            text, self.left_something_out = clipped(text, longest), True
        room = self._width - len(indent)
        for line in (
            visible(text.replace("\r\n", "\n").rstrip(), keep="\n\t" if indent else "").expandtabs(4).split("\n")
        ):
            pieces = wrapped(line, room) if sys.stdout.isatty() else [line]
            yield from (indent + painted(piece, colour) for piece in pieces)


def _most_telling(spans: list[Any]) -> list[Any]:
    """In their order. Those that failed are the last to go."""
    ranked = sorted(range(len(spans)), key=lambda place: (place > 0, spans[place]["status"] != "error"))
    return [spans[place] for place in sorted(ranked[:MOST_SPANS])]


def _score(score: Any) -> str:
    value = "" if score["value"] is None else f" {score['value']:g}"
    return f"{score['name']}{value}" + (f" ({score['comment']})" if score["comment"] else "")
