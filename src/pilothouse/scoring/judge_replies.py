"""Reading what a judge said. Where its meaning is in doubt there is no score."""

import json
import math
import re
from typing import Any

from pilothouse.scoring.judge_prompts import SEEN_OF_ANSWER
from pilothouse.scoring.results import PASS_MARK, Grade
from pilothouse.scoring.text import clipped, printable

LONGEST_READ = 50_000
LONGEST_KEPT = 8000
LONGEST_REASON = 1000
MOST_OBJECTS = 50

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s{0,200}"')
_SCORE_NAMES = ("score", "grade", "verdict")
_WORDS = dict.fromkeys(("pass", "passed", "correct", "c"), 1.0) | dict.fromkeys(
    ("fail", "failed", "incorrect", "i"), 0.0
)
_DECIMAL = r"-?(?:\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"
_FIGURE = re.compile(rf"({_DECIMAL}) ?(?:(%)|(?:/|out of) ?({_DECIMAL}))?")
# `Score: 0.8` at the start of a line or a sentence, or a field of JSON that is too broken to parse.
_LABELLED = re.compile(
    r"""(?:^[ \t>#*_`"'-]{0,20}|[.!] [*_]{0,2}|[{,]\s{0,20}["']?)"""
    r"""(?P<said>(?:final |overall )?(?:score|grade|verdict)[*_"' ]{0,4}[:=][\s*_"']{0,8}"""
    rf"""(?P<value>{_FIGURE.pattern}|[a-z]{{1,9}}))(?=[*_`"' \t\r]{{0,8}}(?:$|[}};(—–]|[.,](?!\d)|- ))""",
    re.IGNORECASE | re.MULTILINE,
)
_decoder = json.JSONDecoder(strict=False)


def read_grade(reply: str, answer: str) -> Grade:
    """`answer` is what was graded: a score that the judge only quotes from it is not the judge's."""
    text, seen = _visible(reply), _squeezed(answer[:SEEN_OF_ANSWER])

    def is_own(words: str) -> bool:
        return words == text or _squeezed(words) not in seen

    objects, prose = _split(text)
    stated = [(own, fields) for source, fields in objects if is_own(source) and (own := _score_of(fields)) is not None]
    scores = {score for score, _ in stated}
    if not scores:
        lines = [line for line in _LABELLED.finditer(prose) if is_own(line["said"])]
        scores = _reconciled([line["value"] for line in lines])
        # Outside JSON, a 3 is more likely out of 5 or 10 than a very good 1.
        scores = {score if 0 <= score <= 1 else math.nan for score in scores}
    if len(scores) != 1 or math.isnan(score := scores.pop()):
        problem = "The judge's reply holds no one clear score."
        return Grade(problem=problem, reply=printable(clipped(reply, LONGEST_KEPT)))
    reason = text_in(stated[0][1], "reason", "reasoning", "rationale", "explanation") if stated else text
    return Grade(
        score=round(min(max(score, 0.0), 1.0), 3), reason=reason and printable(clipped(reason, LONGEST_REASON))
    )


def objects_in(reply: str) -> list[dict[str, Any]]:
    """The JSON objects of a reply, whatever surrounds them, with their keys in lower case."""
    return [fields for _, fields in _split(_visible(reply))[0]]


def text_in(fields: Any, *names: str, longest: int = LONGEST_REASON) -> str | None:
    for name in names if isinstance(fields, dict) else ():
        if isinstance(value := fields.get(name), str) and value.strip().lower() not in ("", "null", "none", "n/a"):
            return printable(clipped(value.strip(), longest))
    return None


def _squeezed(text: str) -> str:
    return "".join(_INVISIBLE.sub("", text).lower().split())


def _visible(reply: str) -> str:
    return _THINKING.sub("", _INVISIBLE.sub("", reply))[:LONGEST_READ].strip()


def _split(text: str) -> tuple[list[tuple[str, dict[str, Any]]], str]:
    """The outermost JSON objects, each with its source, and the text around them."""
    objects, prose = [], []
    taken = at = 0
    for _ in range(MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, at)):
            break
        try:
            fields, at = _decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            at = start.end()
            continue
        objects.append((text[start.start() : at], {name.strip().lower(): value for name, value in fields.items()}))
        prose.append(text[taken : start.start()])
        taken = at
    return objects, "\n".join([*prose, text[taken:]])


def _score_of(fields: dict[str, Any]) -> float | None:
    """Not a number where the fields contradict each other."""
    scores = _reconciled([fields[name] for name in _SCORE_NAMES if name in fields])
    return math.nan if len(scores) > 1 else next(iter(scores), None)


def _reconciled(values: list[Any]) -> set[float]:
    """A figure says more than a word, but a passing one does not stand beside the word fail."""
    words = {_WORDS[word] for value in values if (word := str(value).strip().lower()) in _WORDS}
    figures = {figure for value in values if (figure := _figure(value)) is not None}
    if 0.0 in words and any(figure >= PASS_MARK for figure in figures):
        return figures | words
    return figures or words


def _figure(value: Any) -> float | None:
    if type(value) is float:
        return value if math.isfinite(value) else None
    if type(value) not in (int, str) or not (found := _FIGURE.fullmatch(str(value).strip().lower())):
        return None
    whole = 100.0 if found[2] else float(found[3] or 1)
    return float(found[1]) / whole if whole else None
