"""Masks known secrets, anything shaped like one of our keys, and passwords in URLs, in one pass over the text."""

import base64
import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ahocorasick_rs import BytesAhoCorasick, Implementation

from pilothouse.access import tokens
from pilothouse.access.secret_forms import forms_of
from pilothouse.core.text import storable

MASK = b"[REDACTED]"
SHORTEST_SECRET = 4
NEEDLE_LENGTH = 10  # The automaton finds the start of a form, which keeps it small, and the rest is then compared.
WINDOW = 256 * 1024  # Scanned at a time, so that text made of needles does not become one huge list of hits.

# `://user:password@`, with JSON's escapes allowed. A port that runs into a later mail address is no password.
URL_PASSWORD = re.compile(
    rb"""
    : \\{0,7}/ \\{0,7}/ [^\x00-\x20"/:?#<>\[]{0,256}
    : (?! \d{1,5} [?#,;)'\\] ) ( [^\x00-\x20"/<>]{1,512} ) @
    """,
    re.VERBOSE,
)
URL_STARTS = (b"://", b":\\/", b":\\\\/", b":\\\\\\")
KEY_START = tokens.PREFIX.encode()
KEY = re.compile(tokens.SHAPE.pattern + rb"(?![A-Za-z0-9])")  # A longer run is some other name, like `graph_...`.
# How `ph_` reads in Base64 at each offset, and how far into its group of four characters that begins.
BASE64_KEY_STARTS = {b"cGhf": 0, b"BoX": 2, b"waF": 3}
BASE64_KEY = re.compile(rb"[A-Za-z0-9+/]{47,52}")
UNFINISHED_SHAPE = re.compile(rb"(?<![A-Za-z0-9])p(?:h(?:_[A-Za-z0-9]*)?)?$|://[^\x00-\x20/:@]*:[^\x00-\x20/@]*$")
LONGEST_UNFINISHED = 800
# A key like this stays, or a short secret such as `name` would break the records that have that field.
FIELD_NAME = re.compile(r"[a-z_]+")
# JSON may spell any character as an escape. No common encoder does it to these, so one is reason enough to look.
NEEDLESS_ESCAPES = frozenset(
    rb"\u00" + format(ord(character), case).encode()
    for character in set(string.printable[:95]) - set("<>&'+`\"")
    for case in "xX"
)


class Scrubber:
    def __init__(self, secrets: Iterable[str] = (), under: "Scrubber | None" = None) -> None:
        """With `under`, it masks what that one does too."""
        self.under = under
        forms = defaultdict(list)
        for form in {form for secret in secrets if len(secret) >= SHORTEST_SECRET for form in forms_of(secret)}:
            forms[form[:NEEDLE_LENGTH]].append(form)
        self._forms = dict(forms)
        self._in_order = sorted(form for group in forms.values() for form in group)
        self._needles = list({*forms, *URL_STARTS, KEY_START, *BASE64_KEY_STARTS, *NEEDLESS_ESCAPES})
        self._automaton = BytesAhoCorasick(self._needles, implementation=Implementation.DFA)

    def scrub(self, text: str) -> str:
        text = self.under.scrub(text) if self.under else text
        data = text.encode(errors="surrogatepass")
        spans = sorted(self._own_spans(data))
        return masked(data, spans, 0, len(data)).decode(errors="surrogatepass") if spans else text

    def spans(self, data: bytes) -> list[tuple[int, int]]:
        """Where the secrets are, in order. They may overlap."""
        return sorted([*self._own_spans(data), *(self.under.spans(data) if self.under else ())])

    def _own_spans(self, data: bytes) -> list[tuple[int, int]]:
        return [span for needle, at in self._hits(data) for span in self._spans(data, needle, at)]

    def scrub_so_far(self, text: str) -> str:
        """For text that is still arriving: it also leaves off an ending that more text could make a secret."""
        text = self.scrub(self.under.scrub_so_far(text) if self.under else text)
        tail = text[-LONGEST_UNFINISHED:].encode(errors="surrogatepass")
        unsure = shape.start() if (shape := UNFINISHED_SHAPE.search(tail)) else len(tail)
        starts = [at for _, at in self._hits(tail)] + list(range(max(0, len(tail) - NEEDLE_LENGTH), len(tail)))
        unsure = min([unsure, *(at for at in starts if self._begins_a_form(tail[at:]))])
        return text[: len(text) - len(tail[unsure:].decode(errors="surrogatepass"))]

    def _begins_a_form(self, data: bytes) -> bool:
        at = bisect_left(self._in_order, data)
        return at < len(self._in_order) and self._in_order[at].startswith(data)

    def suspects(self, data: bytes) -> bool:
        """False only if `scrub` would change no string in this protobuf or JSON, so that none needs a look."""
        if self.under and self.under.suspects(data):
            return True
        return any(needle in NEEDLESS_ESCAPES or any(self._spans(data, needle, at)) for needle, at in self._hits(data))

    def finds_secret(self, data: bytes) -> bool:
        """A known one, or one of our keys. A password in a URL does not count: in source code most are placeholders."""
        hits = (hit for hit in self._hits(data) if hit[0] not in URL_STARTS)
        return any(any(self._spans(data, *hit)) for hit in hits) or bool(self.under and self.under.finds_secret(data))

    def _hits(self, data: bytes) -> Iterator[tuple[bytes, int]]:
        for offset in range(0, len(data), WINDOW):
            window = data[offset : offset + WINDOW + NEEDLE_LENGTH]
            for index, start, _ in self._automaton.find_matches_as_indexes(window, overlapping=True):
                yield self._needles[index], offset + start

    def _spans(self, data: bytes, needle: bytes, at: int) -> Iterator[tuple[int, int]]:
        for form in self._forms.get(needle, ()):
            if data.startswith(form, at):
                yield at, at + len(form)
        if needle in URL_STARTS and (url := URL_PASSWORD.match(data, at)):
            yield url.span(1)
        elif needle == KEY_START and (key := KEY.match(data, at)):
            yield key.span()
        elif needle in BASE64_KEY_STARTS:
            run = BASE64_KEY.match(data, max(0, at - BASE64_KEY_STARTS[needle]))
            if run and tokens.SHAPE.search(base64.b64decode(run[0].ljust(52, b"A"))):
                yield run.span()


def masked(data: bytes, spans: Iterable[tuple[int, int]], start: int, end: int) -> bytes:
    """`data[start:end]`, with a mask for whatever of the spans lies within it."""
    pieces: list[bytes] = []
    done = start
    for first, last in spans:
        if first < end and last > done:
            if first >= done or not pieces:
                pieces += data[done:first], MASK
            done = last
    return b"".join([*pieces, data[done:end]])


def scrubbed(value: Any, scrubber: Scrubber) -> Any:
    if isinstance(value, str):
        return scrubber.scrub(storable(value))
    if isinstance(value, dict):
        return {
            key if FIELD_NAME.fullmatch(key) else scrubbed(key, scrubber): scrubbed(inner, scrubber)
            for key, inner in value.items()
        }
    if isinstance(value, list | tuple):
        return [scrubbed(inner, scrubber) for inner in value]
    return value
