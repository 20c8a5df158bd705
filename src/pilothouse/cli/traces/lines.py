"""A trace as one line. Columns have set widths, so that a tail's lines stay in step."""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pilothouse.cli.terminal import fitted, moment, painted, visible
from pilothouse.scoring.formats import display

SHORT_ID, LEAST_INPUT, GAP = 12, 14, "  "
# A narrow terminal loses these, in this order.
SPARED = ("Cost", "Tokens", "Began", "Took", "Agent")
NUMBERS = ("Took", "Tokens", "Cost")
COLOURS = {"ok": "green", "error": "red", "open": "yellow"}
# A 64-bit id is padded with zeros, and so its beginning tells nothing.
_RANDOM_ID = re.compile(r"(?!0{8})[0-9a-f]{32}")


def outcome_of(trace: Any) -> str:
    return str(trace["status"]) if trace["complete"] or trace["status"] == "error" else "open"


def agent_of(trace: Any) -> str:
    return str(trace["agent"] or trace["service"] or display.NOTHING)


def tokens_of(tokens: Any) -> str:
    total = (tokens["input"] or 0) + (tokens["output"] or 0) if tokens else 0
    return f"{total:,}" if total else display.NOTHING


class Lines:
    """On a terminal each line fits its width. In a pipe nothing is cut."""

    def __init__(self, known: Sequence[Any] = ()) -> None:
        self._on_terminal = sys.stdout.isatty()
        self._beginnings = Counter(trace["trace_id"][:SHORT_ID] for trace in known)
        ids = max((len(self._id(trace)) for trace in known), default=SHORT_ID if self._on_terminal else 32)
        agents = max((len(agent_of(trace)) for trace in known), default=16)
        began, longest_agent = (14, 16) if self._on_terminal else (20, 40)
        widths = {"Id": ids, "Began": began, "Agent": max(5, min(agents, longest_agent)), "Status": 6}
        widths |= {"Took": 8, "Tokens": 7, "Cost": 10}
        columns = shutil.get_terminal_size().columns
        for name in SPARED if self._on_terminal else ():
            if columns - _span(widths) < LEAST_INPUT * (2 if name in ("Cost", "Tokens") else 1):
                del widths[name]
        self._widths = widths | {"Input": max(columns - _span(widths), 2)}

    def heading(self) -> str:
        return painted(self._line({name: name for name in self._widths}), "bold")

    def of(self, trace: Any) -> str:
        began = moment(trace["timestamp"])
        cells = {
            "Id": self._id(trace),
            "Began": began[5:] if self._on_terminal else began,
            "Agent": agent_of(trace),
            "Status": outcome_of(trace),
            "Took": display.duration(trace["duration_ms"]),
            "Tokens": tokens_of(trace["tokens"]),
            "Cost": display.money(trace["cost"], trace["cost_estimated"]),
            "Input": trace["input_preview"] or trace["name"],
        }
        return self._line(cells)

    def _id(self, trace: Any) -> str:
        id: str = trace["trace_id"]
        may_shorten = self._on_terminal and _RANDOM_ID.fullmatch(id) and self._beginnings[id[:SHORT_ID]] < 2
        return id[:SHORT_ID] if may_shorten else id

    def _line(self, cells: dict[str, str]) -> str:
        parts = []
        for name, width in self._widths.items():
            text = cells[name]
            if name in NUMBERS:
                text = text.rjust(width)
            elif self._on_terminal and name != "Id":
                text = fitted(text, width)
            else:
                text = visible(text).ljust(width)
            parts.append(painted(text, COLOURS.get(cells[name], "") if name == "Status" else ""))
        return GAP.join(parts).rstrip()


def _span(widths: dict[str, int]) -> int:
    return sum(widths.values()) + len(GAP) * len(widths)
