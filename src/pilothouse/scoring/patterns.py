"""Looking for users' patterns in an answer, so that no pattern can hang a run or the loop that runs share."""

import asyncio
import math
import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING
from unicodedata import normalize

if TYPE_CHECKING:
    from regex import Pattern

LONGEST_SECONDS = 1.0
# Once an answer's patterns have taken this long together, the rest get only the quick try.
ANSWER_SECONDS = 2.0
QUICK_SECONDS = 0.002
# Compiling has no timeout, so size is what limits it.
LARGEST = 100_000
LARGEST_ON_LOOP = 500

_SYNTAX = re.compile(r"[\\.^$*+?{\[(|]")
_REPEAT = re.compile(r"([)\s]?)(?:\{\s*(\d[\d\s]*)|\+)")

# Threads of their own, so that slow patterns never hold up a loop's other blocking work.
_threads = ThreadPoolExecutor(2, thread_name_prefix="pilothouse-patterns")


@dataclass
class Matches:
    found: set[str] = field(default_factory=set)
    # These ran out of time, and so counted as plain text.
    slow: list[str] = field(default_factory=list)


@dataclass
class _Expression:
    compiled: "Pattern[str]"
    # Having run out of time, it gets only the quick try for a while, or each answer of a run would wait for it.
    slow_until: float = 0


class _LoopShare:
    """Searches may take a quarter of the time on event loops, and about 10 ms of it at a stretch."""

    def __init__(self) -> None:
        self._repaid_at = 0.0

    def is_spent(self, now: float) -> bool:
        return self._repaid_at - now > 0.03

    def spend(self, since: float) -> None:
        self._repaid_at = max(self._repaid_at, since) + 4 * (monotonic() - since)


_loop_share = _LoopShare()


async def find_patterns(patterns: Iterable[str], text: str) -> Matches:
    """Ignoring case, each is tried as plain text, and then as a regular expression if it is one."""
    # An accent may be a character of its own, in the answer or in a pattern.
    matches, text = Matches(), normalize("NFC", text)
    folded = text.casefold()
    seconds_left = ANSWER_SECONDS
    for place, written in enumerate(dict.fromkeys(patterns), 1):
        pattern = normalize("NFC", written)
        if place % 50 == 0:
            await asyncio.sleep(0)
        found: bool | None = pattern.casefold() in folded
        if not found and _SYNTAX.search(pattern):
            found = _search_on_loop(pattern, text)
        if found is None:
            loop = asyncio.get_running_loop()
            found, seconds = await loop.run_in_executor(_threads, _search_in_thread, pattern, text, seconds_left)
            seconds_left -= seconds
        if found is None:
            matches.slow.append(written)
        elif found:
            matches.found.add(written)
    return matches


def _search_on_loop(pattern: str, text: str) -> bool | None:
    began = monotonic()
    if _loop_share.is_spent(began) or _size(pattern) > LARGEST_ON_LOOP:
        return None
    expression = _expression(pattern)
    found = _search(expression, text, QUICK_SECONDS, release_gil=False) if expression else False
    _loop_share.spend(began)
    return found


def _search_in_thread(pattern: str, text: str, seconds_left: float) -> tuple[bool | None, float]:
    began = monotonic()
    if _size(pattern) > LARGEST:
        return None, 0
    if not (expression := _expression(pattern)):
        return False, 0
    in_full = seconds_left > 0 and expression.slow_until < began
    found = _search(expression, text, LONGEST_SECONDS if in_full else QUICK_SECONDS, release_gil=True)
    if found is None and in_full:
        expression.slow_until = monotonic() + 60
    return found, monotonic() - began


def _search(expression: _Expression, text: str, seconds: float, *, release_gil: bool) -> bool | None:
    try:
        return expression.compiled.search(text, timeout=seconds, concurrent=release_gil) is not None
    except (TimeoutError, MemoryError):
        return None


@lru_cache(maxsize=4096)
def _size(pattern: str) -> float:
    """At least that of the compiled form, in which a repeat is written out as many times as it must match."""
    if len(pattern) > LARGEST // 10:
        return math.inf
    size, copies = float(len(pattern)), 1.0
    for after_group, digits in _REPEAT.findall(pattern):
        times = float("".join(digits.split()) or 1) + 1
        if after_group:
            copies *= times
        else:
            size += times
    return size * copies


@lru_cache(maxsize=1024)
def _expression(pattern: str) -> _Expression | None:
    import regex

    try:
        return _Expression(regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE, cache_pattern=False))
    except Exception:  # Besides its own error, it raises ValueError, KeyError, RecursionError and others.
        return None
