"""Cuts a reply to what a model can read, and marks each cut."""

import re
import string
from bisect import bisect_left
from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

import msgspec

LONGEST_TEXT = 1_000
MOST_ITEMS = 200
MOST_TOKENS = 25_000
# A reply holds its content twice, as text and as structure, and a little else.
MOST_TOKENS_OF_CONTENT = MOST_TOKENS // 2 - 200
# More than any of our own shapes has, so that only users' objects lose fields.
FIELDS_ALWAYS_KEPT = 60

as_json = msgspec.json.Encoder().encode

TRUNCATION_MARK = re.compile(r"\[truncated: [\d,]+ more (?:character|item)s?\]")
_TEXT_MARK = re.compile(r"…\[truncated: (\d{1,12}) more characters\]\Z")
_ITEMS_MARK = re.compile(r"\[truncated: (\d{1,12}) more items\]")

# Tokens for a byte of each kind. Letters that are rare in words are common in ids, which take more tokens than words.
_KINDS = {
    b"r": ("jkqvxz", 1.7),
    b"a": (string.ascii_lowercase, 0.28),
    b"A": (string.ascii_uppercase, 0.7),
    b"0": (string.digits, 0.9),
    b" ": (" ", 0.25),
    b'"': ('"\\', 1.0),
    b".": (string.punctuation, 0.65),
}
_OTHER_BYTE, _NEW_WORD = 0.9, 0.8
_KIND_OF = b"".join(
    next((kind for kind, (members, _) in _KINDS.items() if chr(byte) in members), b"?") for byte in range(256)
)


def estimated_tokens(data: bytes) -> float:
    """On the high side for prose, JSON, ids, Base64 and any script, as each client has a tokenizer of its own."""
    kinds = data.translate(_KIND_OF)
    known = sum(kinds.count(kind) * weight for kind, (_, weight) in _KINDS.items())
    return known + kinds.count(b"?") * _OTHER_BYTE + (kinds.count(b"0a") + kinds.count(b"aA")) * _NEW_WORD


def content_tokens(data: bytes) -> float:
    """The mean of its two copies. The one that is text has a backslash before each quote and each backslash."""
    return estimated_tokens(data) + (data.count(b"\\") + data.count(b'"')) * _KINDS[b'"'][1] / 2


def fits(value: Any) -> bool:
    """For an operation that pages by itself, so that its cursor skips nothing."""
    data = as_json(value)
    return len(data) * 2 < MOST_TOKENS_OF_CONTENT or content_tokens(data) <= MOST_TOKENS_OF_CONTENT


class _Limits(NamedTuple):
    whole_text: int = 50_000
    items: int = MOST_ITEMS
    text: int = LONGEST_TEXT
    depth: int = 50


def _ever_tighter() -> list[_Limits]:
    ladder = [_Limits()]
    steps = [("whole_text", 4_000), ("items", 20), ("text", 200), ("whole_text", 1_000), ("items", 1), ("depth", 1)]
    for name, least in [*steps, ("whole_text", 20), ("text", 20)]:
        while (limit := getattr(ladder[-1], name)) > least:
            ladder.append(ladder[-1]._replace(**{name: max(least, int(limit * 0.9))}))
    return ladder


_LADDER = _ever_tighter()


def bounded(value: dict[str, Any], whole: Collection[str] | None = ()) -> dict[str, Any]:
    """The fields named in `whole`, or all if it is None, are cut only as far as it takes to fit."""

    def within(limits: _Limits) -> dict[str, Any]:
        cut: dict[str, Any] = _cut(value, limits, whole, limits.whole_text if whole is None else limits.text, 0)
        return cut

    if fits(usual := within(_LADDER[0])):
        return usual
    return within(_LADDER[bisect_left(_LADDER, True, 1, len(_LADDER) - 1, key=lambda limits: fits(within(limits)))])


def cut_down(value: Any, text: int = LONGEST_TEXT, items: int = MOST_ITEMS) -> Any:
    return _cut(value, _Limits(text=text, items=items), (), text, 0)


def cut_text(text: str, longest: int = LONGEST_TEXT) -> str:
    """Text that was cut before counts what it lost then."""
    if len(text) <= longest:
        return text
    mark = _TEXT_MARK.search(text, max(0, len(text) - 50))
    held, lost = (mark.start(), int(mark[1])) if mark else (len(text), 0)
    return text if held <= longest else f"{text[:longest]}…[truncated: {held - longest + lost} more characters]"


def cut_items(items: list[Any], most: int = MOST_ITEMS) -> list[Any]:
    if len(items) <= most:
        return items
    mark = _ITEMS_MARK.fullmatch(items[-1]) if isinstance(items[-1], str) else None
    return [*items[:most], _more_items(len(items) - most + (int(mark[1]) - 1 if mark else 0))]


def _more_items(count: int) -> str:
    return f"[truncated: {count} more items]"


def _cut(value: Any, limits: _Limits, whole: Collection[str] | None, longest: int, depth: int) -> Any:
    if isinstance(value, str):
        return cut_text(value, longest)
    is_too_deep = depth >= limits.depth
    if isinstance(value, list):
        kept = cut_items(value, 0 if is_too_deep else limits.items)
        return [_cut(item, limits, whole, max(longest, 40), depth + 1) for item in kept]
    if not isinstance(value, dict):
        return value
    most, cut = 0 if is_too_deep else max(limits.items, FIELDS_ALWAYS_KEPT), {}
    cut_beyond = max(longest, 40)
    for key, inner in islice(value.items(), most):
        kind = type(inner)
        if kind is dict or kind is list or (kind is str and len(inner) > cut_beyond):
            inner = _cut(inner, limits, whole, limits.whole_text if whole and key in whole else longest, depth + 1)
        cut[key if len(key) <= 40 else cut_text(key, limits.text)] = inner
    return cut | {"…": _more_items(len(value) - most)} if len(value) > most else cut
