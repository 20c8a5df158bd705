"""Masks secrets in attribute values before they leave the process."""

import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

logger = logging.getLogger("pilothouse.instrument")

Rule = str | re.Pattern[str] | Callable[[str], str]
MARKER = "[REDACTED]"
SECRET_KEY_PARTS = frozenset(
    {
        "password",
        "secret",
        "token",
        "key",
        "credential",
        "api_key",
        "x_api_key",
        "authorization",
        "cookie",
        "set_cookie",
    }
)
TOKEN_COUNT = re.compile(r"usage|tokens|token_count|(^|\.)token\.(count|type|input|output|total|prompt|completion)\b")
COUNT = re.compile(r"\d{1,9}")
URL_PASSWORD = re.compile(r"""(://[^\s:/@"\\]*:)[^\s/?#"\\]+@""")


class Redactor:
    def __init__(self, rules: Rule | Iterable[Rule] = (), keys: str | Iterable[str] = ()) -> None:
        listed = [rules] if isinstance(rules, str | re.Pattern) or callable(rules) else rules
        compiled = [rule if callable(rule) else re.compile(rule) for rule in listed]
        self._patterns = [rule for rule in compiled if isinstance(rule, re.Pattern)]
        self._rules = [rule if callable(rule) else partial(rule.sub, MARKER) for rule in compiled]
        self._own_keys = [f".{_normal(key)}." for key in ([keys] if isinstance(keys, str) else keys)]

    def attribute(self, key: str, value: Any) -> Any:
        name = _normal(key)
        secret_parts = SECRET_KEY_PARTS.intersection(name.split("."))
        if TOKEN_COUNT.search(name):
            secret_parts -= {"token"}
        if secret_parts or self._is_named(name):
            return MARKER
        if isinstance(value, Mapping):
            return {self.text(inner): self.attribute(inner, item) for inner, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.attribute(key, item) for item in value]
        return self._content(name, value)

    def text(self, text: str) -> str:
        text = URL_PASSWORD.sub(rf"\1{MARKER}@", text)
        try:
            for rule in self._rules:
                text = rule(text)
            # Protobuf refuses a lone surrogate, which a model's output can hold.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        except Exception as error:  # Its message may quote the text, so only its type is logged.
            logger.warning("A redact function failed with %s, so the whole value is masked.", type(error).__name__)
            return MARKER

    def _is_named(self, key: str) -> bool:
        return any(own in f".{key}." for own in self._own_keys)

    def _content(self, key: str, value: Any) -> Any:
        if self._is_named(key):
            return MARKER
        if isinstance(value, dict):
            return {self.text(inner): self._content(f"{key}.{_normal(inner)}", item) for inner, item in value.items()}
        if isinstance(value, list):
            return [self._content(key, item) for item in value]
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        if COUNT.fullmatch(str(value)) and TOKEN_COUNT.search(key):
            return value
        if isinstance(value, int):
            masked = self.text(str(value))
            return value if masked == str(value) else masked
        if (self._rules or self._own_keys) and value.startswith(("{", "[", '"')):
            return self._json(key, value)
        return self.text(value)

    def _json(self, key: str, text: str) -> str:
        """Rules see the strings inside JSON, since escapes would hide a match and a marker could break the syntax."""
        try:
            parsed = json.loads(text)
            masked = self._content(key, parsed)
        except (ValueError, RecursionError):
            return self.text(text)
        if masked != parsed:
            text = json.dumps(masked, ensure_ascii=False)
        if not TOKEN_COUNT.search(key):
            for pattern in self._patterns:  # One may be written against the JSON itself, as '"pin": "[0-9]+"' is.
                text = pattern.sub(MARKER, text)
        return text


def _normal(key: str) -> str:
    return key.lower().replace("-", "_")
