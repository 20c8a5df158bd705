"""A sign-in, as Playwright's storage state: cookies, and what each origin has stored."""

from typing import Any
from urllib.parse import urlsplit

StorageState = dict[str, Any]


def of_app(state: StorageState, origin: str) -> StorageState:
    """Without what other sites have set."""
    host = f".{urlsplit(origin).hostname}"
    return {
        "cookies": [each for each in state["cookies"] if host.endswith(f".{each['domain'].lstrip('.').strip('[]')}")],
        "origins": [each for each in state["origins"] if each["origin"] == origin],
    }


def moved_to(state: StorageState, origin: str) -> StorageState:
    """Each sandbox of an app has another address."""
    host = urlsplit(origin).hostname or ""
    domain = f"[{host}]" if ":" in host else host
    return {
        "cookies": [each | {"domain": domain} for each in state.get("cookies", ())],
        "origins": [each | {"origin": origin} for each in state.get("origins", ())],
    }
