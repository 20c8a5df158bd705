"""The English for one row and for many, from which the tools are named."""

import re

from pilothouse.core.errors import Misconfigured

_IRREGULAR = {"person": "people", "child": "children", "analysis": "analyses", "series": "series", "news": "news"}
# Providers allow a tool's name 64 characters.
_NOUN = re.compile(r"[a-z][a-z0-9_]{0,57}")


def nouns(name: str | tuple[str, str], *, may_be_plural: bool = False) -> tuple[str, str]:
    if isinstance(name, str):
        one = _singular(_snake(name)) if may_be_plural else _snake(name)
        many = _plural(one)
    else:
        one, many = name
    if not (_NOUN.fullmatch(one) and _NOUN.fullmatch(many)):
        raise Misconfigured(f"Tools cannot be named after {name!r}. Pass name= with a short noun in ASCII letters.")
    return one, many


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[ -]+", "_", name).lower()


def _plural(noun: str) -> str:
    start, mark, word = noun.rpartition("_")
    if word in _IRREGULAR:
        return start + mark + _IRREGULAR[word]
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return noun + ("es" if noun.endswith(("s", "x", "z", "ch", "sh")) else "s")


def _singular(noun: str) -> str:
    start, mark, word = noun.rpartition("_")
    for one, many in _IRREGULAR.items():
        if word in (one, many):
            return start + mark + one
    if noun.endswith("ies") and word not in ("movies", "cookies"):
        return f"{noun[:-3]}y"
    return re.sub(r"(?:(?<=ss)|(?<=[^ao]us)|(?<=[cs]h)|(?<=x))es$|(?<![su])s$", "", noun)
