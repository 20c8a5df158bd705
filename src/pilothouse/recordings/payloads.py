"""Events as a row holds them: masked, in time order, as gzipped JSON."""

import gzip
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.errors import Invalid
from pilothouse.core.text import storable

BROWSER_STATE_KEYS = frozenset(["cookies", "local_storage", "session_storage"])
ROW_BYTES = 1024 * 1024
# A string of compact JSON, with the colon that makes it a key.
STRING = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(:?)')

_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Payload:
    kind: str
    first_ms: int
    last_ms: int
    event_count: int
    byte_size: int
    gzipped: bytes


def payloads_of(events: Sequence[dict[str, Any]], credentials: Scrubber, secrets: Collection[str]) -> Iterator[Payload]:
    typed = Scrubber(secrets) if secrets else None
    for kind, of_kind in groupby(sorted(events, key=itemgetter("kind", "timestamp")), itemgetter("kind")):
        held: list[tuple[int, bytes]] = []
        size = 0
        for event in of_kind:
            data = _masked(_json_of(kind, event["data"]), credentials, keys_too=True)
            if typed:  # A person may type a word like "attributes", which as a key is only structure.
                data = _masked(data, typed, keys_too=False)
            at = round(event["timestamp"])
            held.append((at, b'{"kind":"%s","timestamp":%d,"data":%s}' % (kind.encode(), at, data)))
            if (size := size + len(data)) >= ROW_BYTES:
                yield _payload(kind, held)
                held, size = [], 0
        if held:
            yield _payload(kind, held)


def _payload(kind: str, events: list[tuple[int, bytes]]) -> Payload:
    plain = b"[%s]" % b",".join(text for _, text in events)
    return Payload(kind, events[0][0], events[-1][0], len(events), len(plain), gzip.compress(plain, 3, mtime=0))


def _json_of(kind: str, data: Any) -> bytes:
    if kind != "rrweb":
        data = json.loads(json.dumps(data, default=str), object_hook=_without_state, parse_constant=lambda _: None)
    try:
        return storable(_to_json(data)).encode()
    except ValueError:
        raise Invalid("An event holds a number that JSON cannot: NaN, or an infinite one.") from None


def _without_state(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in BROWSER_STATE_KEYS}


def _masked(data: bytes, scrubber: Scrubber, *, keys_too: bool) -> bytes:
    """Works on the text, string by string, since a page nests deeper than Python can recurse."""
    if not scrubber.suspects(data):
        return data
    return STRING.sub(partial(_masked_string, scrubber, keys_too), data.decode()).encode()


def _masked_string(scrubber: Scrubber, keys_too: bool, found: re.Match[str]) -> str:
    literal, colon = found.groups()
    if (colon and not keys_too) or not scrubber.suspects(literal.encode()):
        return found[0]
    return storable(_to_json(scrubber.scrub(json.loads(literal)))) + str(colon)
