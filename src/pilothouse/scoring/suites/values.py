"""The values of a parsed document, each read as what its place asks for."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from pilothouse.scoring.scenarios import LARGEST_TEXT, LONGEST_KEY, ScoringError

DEEPEST = 40
TOO_DEEP = f"This is nested more than {DEEPEST} levels deep."
# What an unquoted word must look like to be anything but text. `no`, `007` and dates stay text everywhere.
TYPED = re.compile(
    r"null|Null|NULL|~|true|True|TRUE|false|False|FALSE|-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
)
_WORDS = {"null": None, "~": None, "true": True, "false": False}
_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "approve", "approved"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "decline", "declined", "deny", "denied"), False),
}
NOT_TEXT = re.compile("[\x00\ud800-\udfff]")

# The keys and indexes that lead to a value.
Place = tuple[str | int, ...]


class Bare(str):
    """An unquoted number, `true` or `null`, as it was spelled. Its place decides whether it is text."""

    __slots__ = ()


class Misread(ScoringError):
    """Whoever has the text turns the place into a line."""

    def __init__(self, cause: str, place: Place) -> None:
        super().__init__(cause)
        self.place = place


def on_line(number: int, cause: object) -> ScoringError:
    return ScoringError(f"Line {number}: {cause}")


def field_name(written: object) -> str:
    return str(written).strip().lower().replace(" ", "_").replace("-", "_")


def is_null(value: Any) -> bool:
    return value is None or (type(value) is Bare and value.lower() in ("null", "~"))


def _named(place: Place) -> str:
    name = next((step for step in reversed(place) if isinstance(step, str)), None)
    if name is None:
        return "This"
    return f"`{name[:60]}`" if isinstance(place[-1], str) else f"Each entry of `{name[:60]}`"


def mapping_of(value: Any, place: Place) -> Mapping[str, Any]:
    if isinstance(value, dict | Mapping):
        return value
    if is_null(value):
        return {}
    raise Misread(f"{_named(place)} must be an object of names and values.", place)


def list_of(value: Any, place: Place) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if is_null(value):
        return []
    raise Misread(f"{_named(place)} must be a list.", place)


def fields_of(value: Any, known: Collection[str], place: Place) -> tuple[dict[str, Any], dict[str, Any]]:
    """The known fields, in whatever letter case they came, and the others as metadata."""
    fields: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for written, item in mapping_of(value, place).items():
        name = written if written in known else field_name(written)
        if name in fields:
            raise Misread(f"`{name}` is given twice.", (*place, written))
        if name in known:
            fields[name] = item
        else:
            others[written] = item
    return fields, data_of(others, place, keep_spelling=True) if others else others


def only_fields(value: Any, known: Collection[str], place: Place) -> dict[str, Any]:
    fields, others = fields_of(value, known, place)
    for name in others:
        raise Misread(f"{_named(place)} takes {', '.join(known)}, and not `{name[:60]}`.", (*place, name))
    return fields


def _checked(text: str, place: Place) -> str:
    if ("\x00" in text or not text.isascii()) and NOT_TEXT.search(text):
        raise Misread(f"{_named(place)} holds a NUL or half of a surrogate pair. Remove it.", place)
    return str(text)


def text_of(value: Any, place: Place) -> str:
    if isinstance(value, str):
        text = _checked(value, place)
        if len(text) * 4 > LARGEST_TEXT and len(text.encode()) > LARGEST_TEXT:
            raise Misread(f"{_named(place)} is larger than {LARGEST_TEXT:,} bytes.", place)
        return text
    if value is None:
        return ""
    if isinstance(value, Mapping | list | tuple):
        raise Misread(f"{_named(place)} must be text. Put it in quotes if it has `: ` or brackets.", place)
    return str(value).lower() if isinstance(value, bool) else str(value)


def optional_text(value: Any, place: Place) -> str | None:
    text = "" if is_null(value) else text_of(value, place)
    return text if text.strip() else None


def name_of(value: Any, place: Place) -> str | None:
    name = (optional_text(value, place) or "").strip()
    if len(name) > LONGEST_KEY:
        raise Misread(f"{_named(place)} is longer than {LONGEST_KEY} characters.", place)
    return name or None


def texts_of(value: Any, place: Place) -> list[str]:
    """One value counts as a list of one."""
    if isinstance(value, list | tuple):
        texts = [text_of(item, (*place, index)) for index, item in enumerate(value)]
    else:
        texts = [text_of(value, place)]
    return [text for text in texts if text.strip()]


def flag_of(value: Any, place: Place) -> bool:
    flag = _FLAGS.get(text_of(value, place).strip().lower())
    if flag is None:
        raise Misread(f"{_named(place)} must be true or false.", place)
    return flag


def rate_of(value: Any, place: Place) -> float | None:
    if is_null(value):
        return None
    try:
        rate = float(text_of(value, place))
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= 1:
        raise Misread(f"{_named(place)} must be a number from 0 to 1, such as 0.8.", place)
    return rate


def data_of(value: Any, place: Place, *, keep_spelling: bool = False) -> Any:
    """JSON data, with its real types. With `keep_spelling`, a number that would be written back otherwise is text."""

    def read(item: Any, depth: int) -> Any:
        if type(item) is Bare:
            return _typed(item, keep_spelling)
        if isinstance(item, str):
            return _checked(item, place)
        if item is None or isinstance(item, int) or (isinstance(item, float) and math.isfinite(item)):
            return item
        if depth > DEEPEST:
            raise Misread(TOO_DEEP, place)
        if isinstance(item, Mapping):
            return {_checked(str(name), place): read(inner, depth + 1) for name, inner in item.items()}
        if isinstance(item, list | tuple):
            return [read(inner, depth + 1) for inner in item]
        return str(item)

    # Counted from a fixed depth, so that data accepted in a flat list still fits when written inside a catalog.
    return read(value, 12)


def _typed(word: Bare, keep_spelling: bool) -> Any:
    if word.lower() in _WORDS:
        return _WORDS[word.lower()]
    if not TYPED.fullmatch(word):
        return str(word)
    number = int(word) if word.lstrip("-").isdigit() else float(word)
    return number if math.isfinite(number) and not (keep_spelling and repr(number) != word) else str(word)
