"""What the search index is told of a chunk: its new texts, and a word for each attribute and name in it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from msgspec import Struct
from xxhash import xxh3_64_intdigest

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.telemetry.content import Exchange
from pilothouse.telemetry.facts import Facts, Place, read_span
from pilothouse.telemetry.spans import Attributes, Origin, Span
from pilothouse.telemetry.values import as_text
from pilothouse.traces.store.interface import MAX_ATTRIBUTE_LENGTH, UNFILTERED_KEYS, UNKNOWN_AGENT
from pilothouse.traces.store.words import MARK, facet_word, fold, unescaped

# The summary's fields that a filter narrows through the index, as ":field=value".
FACET_FIELDS = ("model", "tool", "service", "environment", "release", "user", "conversation")

_BETWEEN_TEXTS = f" {MARK} ".encode()


class ReadSpan(Struct, gc=False):
    span: Span
    facts: Facts
    exchange: Exchange


def read_spans(spans: Iterable[Span]) -> list[ReadSpan]:
    return [ReadSpan(span, *read_span(span)) for span in spans]


def document(tenant_id: str, chunk: Iterable[ReadSpan], known_texts: set[int]) -> tuple[bytes, list[int]]:
    """The chunk's words, and the hashes of the texts that it adds to `known_texts`."""
    texts: dict[str, None] = {}
    pairs: set[str] = set()
    origin = place = None
    for read in chunk:
        span, facts = read.span, read.facts
        for message in read.exchange.input + read.exchange.output:
            texts[message.content] = None
            for part in message.parts:
                texts[as_text(part.arguments) or part.content or ""] = None
        if facts.error:
            raised = [as_text(event.attributes.get("exception.message")) for event in span.events]
            texts |= dict.fromkeys([facts.error, facts.error_type or "", span.status_message, *raised])
        _add_attributes(pairs, span.attributes)
        _add_names(pairs, facts)
        if span.origin is not origin:
            pairs |= _resource_pairs(origin := span.origin)
        if facts.place is not place:
            pairs |= _place_pairs(place := facts.place)
    if tenant_id != DEFAULT_TENANT:
        pairs.add(f":tenant={tenant_id}")
    # Sorted, because deleting a chunk must give the index the very words that it was given.
    words, added = [" ".join(sorted(map(facet_word, pairs))).encode()], []
    for text in texts:
        if text and (digest := xxh3_64_intdigest(encoded := text.encode())) not in known_texts:
            known_texts.add(digest)
            added.append(digest)
            words.append(encoded if text.isascii() and "\\" not in text else fold(unescaped(text)).encode())
    return _BETWEEN_TEXTS.join(words), added


def _add_attributes(pairs: set[str], attributes: Attributes) -> None:
    for key, value in attributes.items():
        if type(value) is str:
            if len(value) <= MAX_ATTRIBUTE_LENGTH and not key.startswith(UNFILTERED_KEYS):
                pairs.add(f"{key}={value}")
        elif type(value) is int:
            pairs.add(f"{key}={value}")
        elif type(value) is list:
            pairs.update(f"{key}={spelled(item)}" for item in value[:100] if not isinstance(item, dict | list))
        elif type(value) is not dict:
            pairs.add(f"{key}={spelled(value)}")


def spelled(value: Any) -> str:
    """As a page shows it, and so as a person would type it."""
    return as_text(int(value) if type(value) is float and value.is_integer() else value)


def _add_names(pairs: set[str], facts: Facts) -> None:
    if facts.agent:
        pairs.add(f":agent={facts.agent}")
    if facts.model:
        pairs.add(f":model={facts.model}")
    if facts.tool:
        pairs.add(f":tool={facts.tool}")
    if facts.requested:
        pairs.update(f":tool={name}" for _, name in facts.requested)
    if facts.user:
        pairs.add(f":user={facts.user}")
    if facts.conversation:
        pairs.add(f":conversation={facts.conversation}")


@lru_cache(maxsize=1024)
def _place_pairs(place: Place) -> set[str]:
    # A run with no named agent goes by its service's name.
    names = {"service": place.service, "agent": place.service or UNKNOWN_AGENT}
    names |= {"environment": place.environment, "release": place.release}
    return {f":{name}={value}" for name, value in names.items() if value}


def _resource_pairs(origin: Origin) -> set[str]:
    cache = origin.__dict__
    if "pairs" not in cache:
        cache["pairs"] = set()
        _add_attributes(cache["pairs"], origin.resource)
    pairs: set[str] = cache["pairs"]
    return pairs
