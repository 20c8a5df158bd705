"""Applies one tenant's rules to spans, and to the JSON that their attributes hold as text."""

from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from typing import Any

from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.spans import Attributes, Span
from pilothouse.telemetry.values import MAX_DEPTH, as_text, structured
from pilothouse.telemetry.vocabulary import KEYS, Meanings, meanings
from pilothouse.traces.redaction.matching import MASK, Matcher
from pilothouse.traces.redaction.schemas import RedactionRules

# The console's own, by which it links its records.
_LINKS = ("pilothouse.", "platform.agent_id", "eval.run_id", "eval.scored_trace_id", "eval.live_rule_id")
# The most trusted key of each id that groups traces.
_IDS = {"user": "user.id", "conversation": "gen_ai.conversation.id"}
# Below this a number is a count, and no account or card.
_SMALLEST_READ = 10**7


def pseudonym(tenant_id: str, id: str) -> str:
    """Stands for an id that a rule masks, so that its traces stay together and can still be deleted."""
    return "redacted-" + sha256(f"{tenant_id}\0{id}".encode()).hexdigest()[:20]


class Redactor:
    def __init__(self, tenant_id: str, rules: RedactionRules) -> None:
        self._tenant_id = tenant_id
        self._names = [f".{_normal(name)}." for name in rules.attributes]
        self._matcher = Matcher(rules.kinds, rules.patterns) if rules.kinds or rules.patterns else None

    def mask_named(self, spans: list[Span]) -> None:
        """Before files are set aside, so that those in a masked attribute are never stored."""
        if self._names:
            self._rewrite(spans, _Walk(str, self._names))

    def mask_matches(self, spans: list[Span]) -> None:
        """After files are set aside, since a pattern could match inside their Base64."""
        if walk := self._matching(lambda walk: self._rewrite(spans, walk)):
            self._rewrite(spans, walk)

    def text(self, text: str) -> str:
        text = _Walk(str, self._names).value(text)
        walk = self._matching(lambda walk: walk.value(text))
        return str(walk.value(text)) if walk else text

    def _matching(self, visit: Callable[["_Walk"], object]) -> "_Walk | None":
        """One walk gathers the texts. The other, which this gives if any of them match, changes them."""
        if self._matcher is None:
            return None
        texts: dict[str, str] = {}
        visit(_Walk(lambda text: texts.setdefault(text, text)))
        changes = self._matcher.changes(list(texts))
        return _Walk(lambda text: changes.get(text, text)) if changes else None

    def _rewrite(self, spans: list[Span], walk: "_Walk") -> None:
        for origin in {id(span.origin): span.origin for span in spans}.values():
            if (resource := walk.attributes(origin.resource)) != origin.resource:
                origin.resource = resource | self._stand_ins(meanings(origin.resource), meanings(resource))
            origin.scope_attributes = walk.attributes(origin.scope_attributes)
        for span in spans:
            span.name, span.status_message = walk.change(span.name), walk.change(span.status_message)
            attributes, implied = walk.attributes(span.attributes), span.implied and walk.attributes(span.implied)
            if attributes != span.attributes or implied != span.implied:
                before = span_meanings(span)
                span.attributes, span.implied = attributes, implied
                attributes |= self._stand_ins(before, span_meanings(span))
            span.links = [link | walk.attributes({"attributes": link.get("attributes", {})}) for link in span.links]
            for event in span.events:
                event.name, event.attributes = walk.change(event.name), walk.attributes(event.attributes)

    def _stand_ins(self, before: Meanings, after: Meanings) -> Attributes:
        masked = [meaning for meaning in _IDS if before.get(meaning) and before[meaning] != after.get(meaning)]
        return {_IDS[meaning]: _kept_pseudonym(self._tenant_id, before[meaning]) for meaning in masked}


def _kept_pseudonym(tenant_id: str, id: str) -> str:
    """A second rule may match inside the first one's."""
    return id if id.startswith("redacted-") and len(id) == len(pseudonym("", "")) else pseudonym(tenant_id, id)


class _Walk:
    """Copies values, with `change` applied to each text and a mask for whatever lies under one of the names."""

    def __init__(self, change: Callable[[str], str], names: Sequence[str] = ()) -> None:
        self.change, self._names = change, names
        self._last_parts = {name.split(".")[-2] for name in names}
        self._text = cache(self._read_text)
        self._is_named = cache(lambda path: any(name in f"{path}." for name in names))

    def attributes(self, attributes: Attributes) -> Attributes:
        copy = {}
        for key, value in attributes.items():
            if key.startswith(_LINKS):
                copy[key] = value
            else:
                copy[key if key in KEYS else self.change(key)] = self.value(value, self._under("", key))
        return copy

    def value(self, value: Any, path: str = "", depth: int = 0) -> Any:
        if (path and self._is_named(path)) or depth > MAX_DEPTH:
            return MASK
        if type(value) is str:
            return self._text(value, path, depth) if value.lstrip().startswith(("{", "[")) else self.change(value)
        if type(value) is dict:
            return {self.change(k): self.value(item, self._under(path, k), depth + 1) for k, item in value.items()}
        if type(value) is list:
            return [self.value(item, path, depth + 1) for item in value]
        if type(value) is int and _SMALLEST_READ <= value < 10**30 and (text := self.change(str(value))) != str(value):
            return text
        return value

    def _read_text(self, text: str, path: str, depth: int) -> str:
        """Rules see the strings inside JSON, since escapes would hide a match and a marker could break the syntax."""
        if self._names and "\\u" not in text and not any(map(_normal(text).__contains__, self._last_parts)):
            return text
        if isinstance(inner := structured(text), str):
            return self.change(text)
        masked = self.value(inner, path, depth + 1)
        return text if masked == inner else as_text(masked)

    def _under(self, path: str, key: str) -> str:
        return f"{path}.{_normal(key)}" if self._names else ""


def _normal(name: str) -> str:
    return name.lower().replace("-", "_")
