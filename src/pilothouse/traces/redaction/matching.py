"""Finds what the rules match in many texts at once. RE2 never backtracks, so no pattern can hang the server."""

import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from pilothouse.core.errors import Invalid
from pilothouse.telemetry.messages import FILE_MARK
from pilothouse.traces.redaction.kinds import KINDS, KindName

MASK = "[REDACTED]"
# In RE2's instructions. A search takes time in proportion to this at worst.
LARGEST_PATTERN = 5000
# Of the processor's time, for one rule on one request.
SECONDS, SECONDS_PER_BYTE = 0.25, 0.25e-6

# No UTF-8 has this byte, so no match crosses it.
_WALL = b"\xff"
_BETWEEN = b"\n" + _WALL + b"\n"
_MARKERS = re.compile(rb"\[REDACTED(?::[a-z_]+)?]"), re.compile(FILE_MARK.encode() + rb"[0-9a-f]{32}u?\.[a-z3]{3,4}")
# In text that quotes JSON, these would read as the first letter of what follows them.
_ESCAPED_SPACE = re.compile(rb"\\[nrt]")
_ESCAPE = re.compile(r"\\.")
_FRACTION = re.compile(rb"\d\.\d{13}")


class _Rule(NamedTuple):
    expression: Any
    marker: bytes
    # A built-in kind has one. It is given a character for each byte.
    length: Callable[[str], int] | None = None


class Matcher:
    def __init__(self, kinds: Sequence[KindName], patterns: Sequence[str]) -> None:
        """Raises `Invalid` for a pattern that cannot be used."""
        self._rules = [
            _Rule(_compiled(KINDS[name].shape), f"[REDACTED:{name}]".encode(), KINDS[name].length) for name in kinds
        ]
        self._rules += [_Rule(_checked(pattern, place), MASK.encode()) for place, pattern in enumerate(patterns, 1)]

    def changes(self, texts: Sequence[str]) -> dict[str, str]:
        """What becomes of those that change. They are searched as one, since each search gives up the GIL."""
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        starts = [0, *accumulate(len(each) + len(_BETWEEN) for each in encoded)]
        data = _BETWEEN.join(encoded)
        for marker in _MARKERS:
            data = marker.sub(lambda found: _WALL * len(found[0]), data)
        spaced = _ESCAPED_SPACE.sub(b"\n\n", data)
        found = defaultdict(list)
        for rule in self._rules:
            for place, start, end in _matches(rule, spaced if rule.length else data, starts):
                found[place].append((start, -end, rule.marker))
        return {texts[place]: _masked(encoded[place], sorted(spans)) for place, spans in found.items()}


def _matches(rule: _Rule, data: bytes, starts: list[int]) -> Iterator[tuple[int, int, int]]:
    """Each with the place of its text, and where in that it begins and ends."""
    deadline, at = time.thread_time() + SECONDS + SECONDS_PER_BYTE * len(data), 0
    while at < len(data) and (match := rule.expression.search(data, at)):
        place = bisect_right(starts, match.start() + 1) - 1
        first, last = starts[place], starts[place + 1] - len(_BETWEEN)
        if match.start() < first or match.end() > last:  # It took a line break that is ours.
            match = rule.expression.search(data, max(at, first), last)
        if match is None:
            at = starts[place + 1]
            continue
        start, end = match.span()
        at = max(end, start + 1)
        if rule.length:
            is_fraction = start >= 2 and _FRACTION.match(data, start - 2)
            end = start if is_fraction else start + rule.length(data[start:end].decode("latin-1"))
        elif time.thread_time() > deadline:
            # One search is linear, but a pattern can make each of many read to the end. The rest goes unread.
            end, at = last, max(at, last)
        if start < end:
            yield place, start - first, end - first


def _masked(data: bytes, spans: list[tuple[int, int, bytes]]) -> str:
    """Of matches that overlap, the first and longest gives its marker to all."""
    pieces: list[bytes] = []
    done = 0
    for start, negated_end, marker in spans:
        if start >= done:
            pieces += data[done:start], marker
        done = max(done, -negated_end)
    return b"".join([*pieces, data[done:]]).decode(errors="replace")


def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    return re2.compile(f"(?m){pattern}".encode(), options)


def _checked(pattern: str, place: int) -> Any:
    import re2

    try:
        expression = _compiled(pattern)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        advice = "Patterns are in RE2's syntax, which has no lookaround and no backreferences."
        raise Invalid(f"Pattern {place} cannot be read ({reason}). {advice}", code="bad_pattern") from None
    if {r"\A", r"\z", r"\C"}.intersection(_ESCAPE.findall(pattern)):
        problem = r"has \A, \z or \C. Write ^ and $ for the ends of a line, and . for any character"
    elif expression.search(b""):
        problem = "matches empty text. Make it need at least one character, as + does in place of *"
    elif expression.programsize > LARGEST_PATTERN:
        problem = "is too large. Use smaller repeat counts, or split it"
    else:
        return expression
    raise Invalid(f"Pattern {place} {problem}.", code="bad_pattern")
