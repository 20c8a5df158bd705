"""Two things that an answer can give away: that the agent lacks a tool, and that it states specifics."""

import re
from collections.abc import Iterable, Iterator

from pilothouse.scoring.text import clipped

LONGEST_REFUSAL = 200
# No answer needs more than this to show either, and it bounds the time spent on the loop.
_READ = 20_000
_ADVERB = r"(?:(?:currently|directly|actually|really|unfortunately|simply|still) )?"
_REACH = r"(?:access|retrieve|look (?:\w+ )?up)"
# Each is tried only on an answer that has one of its cues, which are far quicker to look for.
_REFUSALS = [
    (cues, re.compile(pattern))
    for cues, pattern in [
        (
            ("n't", "not ", "unable"),
            rf"\bi(?:'m| am| was)? {_ADVERB}(?:don't|do not|can't|cannot|can not|unable to|not {_ADVERB}able to) "
            rf"{_ADVERB}(?:have|query|check|view|search|{_REACH})\b",
        ),
        (
            ("tool",),
            r"\bno (?:\w+ )?tools? (?:(?:is|are|that is|that are) )?(?:currently )?(?:available|able|that can|can)\b"
            r"|\bthere(?: is|'s| are) no tools? (?:for|to)\b|\bno available tools?\b|\bi have no tools?\b"
            r"|\bnone of (?:my|the) (?:available |current )?tools (?:can|is able|are able)\b",
        ),
        (("possible",), rf"(?:\bnot|n't) {_ADVERB}possible (?:for me )?to (?:do|{_REACH})\b"),
        (
            ("lack", "have "),
            rf"\b(?:lacks?|lacking|(?:don't|do not|doesn't|does not) {_ADVERB}have|i have no) "
            r"(?:the |a |any )?(?:ability|way|access|visibility|(?:necessary |required )?tools)\b",
        ),
        (
            ("outside", "beyond"),
            r"\b(?:outside|beyond) (?:of )?(?:my|its|the) (?:current )?(?:capabilit(?:y|ies)|available tools|scope)\b",
        ),
        (
            (" be ",),
            r"\b(?:can't|cannot|can not) be (?:done|determined|answered) (?:with|using) (?:the|my) "
            r"(?:(?:current|available|currently available) )?tools\b",
        ),
    ]
]
_SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
# A claim is looked for only around a number, which is many times quicker than at every word.
_NUMBER = re.compile(r"[0-9](?:[0-9,]*[0-9])?")
_LEADS = re.compile(r"(?:(?<!&)#|\b(?:you have|there (?:is|are)|we have|found|showing|a total of) )\Z", re.IGNORECASE)
_LONGEST_LEAD = len("a total of ")
_DATE_OR_COUNT = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d(?!\d)|[\d,]+ (?:open|overdue|pending|active|closed|resolved|completed|unpaid|outstanding|new"
    r"|matching|entries|(?:record|result|row|item|ticket|order|task|issue|invoice|customer|user|milestone)s?)\b)",
    re.IGNORECASE,
)


def refusal_in(answer: str) -> str | None:
    """From the words that give it away to the end of their sentence."""
    text = _plain(answer)
    lowered = text.lower()
    for cues, pattern in _REFUSALS:
        if any(cue in lowered for cue in cues) and (found := pattern.search(lowered)):
            # A few letters grow when they are lowered, which moves what follows them.
            rest = (text if len(text) == len(lowered) else lowered)[found.start() :]
            return clipped(_SENTENCE_END.split(rest, 1)[0], LONGEST_REFUSAL)
    return None


def claim_in(answer: str, supplied: Iterable[str]) -> str | None:
    """The first count, id or date that is not merely repeated from what the agent was told."""
    if not (claims := list(_claims(answer))):
        return None
    told = {claim.lower() for text in supplied for claim in _claims(text)}
    return next((claim for claim in claims if claim.lower() not in told), None)


def _claims(text: str) -> Iterator[str]:
    text = _plain(text)
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        lead = _LEADS.search(text, max(0, start - _LONGEST_LEAD), start)
        if lead and not text[end : end + 1].isalpha():
            yield text[lead.start() : end]
        elif found := _DATE_OR_COUNT.match(text, start):
            yield found[0]


def _plain(text: str) -> str:
    return text[:_READ].replace("’", "'").replace("*", "").replace("\u00a0", " ")
