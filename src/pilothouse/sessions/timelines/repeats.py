"""Each trace of a conversation brings its history again. It is cut off here, which is far quicker than reading it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec.structs import replace

from pilothouse.telemetry.content import FLAT_INPUT_PREFIXES
from pilothouse.telemetry.spans import Attributes, Span
from pilothouse.telemetry.vocabulary import KEYS
from pilothouse.traces.store.interface import Summary

_HISTORY_KEYS = [key for key, (_, _, meaning, _) in KEYS.items() if meaning in ("messages_in", "transcript")]
_FLAT_KEY = re.compile(rf"(?:{'|'.join(map(re.escape, FLAT_INPUT_PREFIXES))})([0-9]{{1,9}})\.")
_split_json = msgspec.json.Decoder(list[msgspec.Raw]).decode

Trace = tuple[Summary, list[Span]]
# A span's messages, unread, by the attribute that lists them. Under None, each is the attributes that spell it out.
Histories = dict[str | None, list[Any]]


def without_repeats(traces: Iterable[Trace]) -> Iterator[Trace]:
    before: Histories = {}
    for summary, spans in traces:
        given = [(span, _histories(span.attributes)) for span in spans]
        yield summary, [replace(span, attributes=_shortened(span.attributes, own, before)) for span, own in given]
        given.sort(key=lambda each: each[0].start_ns, reverse=True)
        # The earliest stays. An agent's own span may have only the instructions and the question.
        before = {key: history for _, own in given for key, history in own.items() if len(history) > 2}


def _histories(attributes: Attributes) -> Histories:
    found: Histories = {}
    for key in _HISTORY_KEYS:
        if isinstance(listed := attributes.get(key), list):
            found[key] = listed
        elif isinstance(listed, str):
            with suppress(msgspec.DecodeError, RecursionError):
                found[key] = _split_json(listed)
    flat: dict[int, Attributes] = defaultdict(dict)
    for key, value in attributes.items():
        if (number := _message_number(key)) is not None:
            flat[number][key] = value
    return found | {None: [flat[number] for number in sorted(flat)]} if flat else found


@lru_cache(maxsize=16_384)
def _message_number(key: str) -> int | None:
    return int(found[1]) if (found := _FLAT_KEY.match(key)) else None


def _shortened(attributes: Attributes, histories: Histories, before: Histories) -> Attributes:
    for key in histories.keys() & before.keys():
        rest = _rest(before[key], histories[key])
        if key is None:
            attributes = {name: value for name, value in attributes.items() if _message_number(name) is None}
            attributes |= {name: value for message in rest for name, value in message.items()}
        else:
            is_json = isinstance(attributes[key], str)
            attributes = attributes | {key: msgspec.json.encode(rest).decode() if is_json else rest}
    return attributes


def _rest(before: list[Any], history: list[Any]) -> list[Any]:
    """Less the beginning that they share. The first may differ, as instructions that hold the time do."""
    if len(history) <= len(before):
        return history
    shared = next((at for at in range(1, len(before)) if history[at] != before[at]), len(before))
    return history[shared:] if history[0] == before[0] else [history[0], *history[shared:]]
