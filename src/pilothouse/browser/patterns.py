"""The URL patterns of planned checkpoints."""

from fnmatch import fnmatchcase
from urllib.parse import unquote


def matches(pattern: str, url: str) -> bool:
    """`*` stands for any text, and case is ignored. With no `*`, the pattern need only occur in the address. With one,
    it must cover the address, the address less its scheme, or its path, with or without the query."""
    pattern, url = unquote(pattern).lower(), unquote(url).lower()
    if "*" not in pattern:
        return pattern in url
    literal = pattern.replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(form, literal) for form in _forms(url))


def _forms(url: str) -> list[str]:
    rest = url.partition("://")[2]
    whole = [url, rest, f"/{rest.partition('/')[2]}"]
    bare = [form.partition("#")[0].partition("?")[0] for form in whole]
    return [*whole, *bare, *(form.rstrip("/") for form in bare), *(f"{form}/" for form in bare)]
