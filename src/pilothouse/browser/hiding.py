"""Finds a typed value again in whatever form a page gives it back."""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from urllib.parse import quote, quote_plus

# Below this length a value is hidden only as a word of its own, which keeps refs such as e123 whole.
SHORTEST_INSIDE_WORDS = 6


def hider(values: Iterable[str], mask: str, shortest: int) -> Callable[[str], str]:
    forms = {form for value in values for form in _forms(value) if len(form) >= shortest}
    patterns = [
        re.escape(form) if len(form) >= SHORTEST_INSIDE_WORDS else rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"
        for form in sorted(forms, key=len, reverse=True)
    ]
    return partial(re.compile("|".join(patterns)).sub, mask) if patterns else str


def _forms(value: str) -> list[str]:
    """As typed, as a snapshot quotes it, and as a form or a script puts it in an address."""
    value = value.encode(errors="replace").decode()
    spaced = " ".join(value.split())
    quoted = json.dumps(spaced, ensure_ascii=False)[1:-1]
    # A page that names no encoding sends its forms in Windows-1252.
    in_form = [quote_plus(value, "*", each, "xmlcharrefreplace").replace("~", "%7E") for each in ("utf-8", "cp1252")]
    in_address = [quote(value, safe=safe) for safe in ("", "!'()*", "!()*", "!#$%&()*+,/:;=?@[]\\^`{|}")]
    return [value, spaced, quoted, quoted.replace("'", "''"), *in_form, *in_address]
