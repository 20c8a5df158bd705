"""How the explorer came to a candidate, read from its run's calls."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pilothouse.browser.typed import without_typed
from pilothouse.projects.explorations.candidates import MOST_ENTRIES
from pilothouse.projects.explorations.schemas import GivenProvenance, RecordingRange
from pilothouse.projects.explorer.paths import path_within
from pilothouse.recordings.models import Recording
from pilothouse.runs.engine.journal import Call, CallEnded, Journal

PROPOSE = "propose_candidate"
_ON_AN_ELEMENT = {
    "browser_click": "Clicked",
    "browser_hover": "Pointed at",
    "browser_type": "Typed into",
    "browser_select_option": "Chose an option of",
}
_URL = re.compile(r"URL: (\S+)")
_NAMED_KEY = re.compile(r"(\w+\+)*[A-Z]\w+")


def provenance_of(journal: Journal, origin: str, recording: Recording | None, now_ns: int) -> GivenProvenance:
    """Since the candidate before. A second one from the same page still names that page."""
    urls: list[str] = []
    steps: list[str] = []
    page, latest, since_ns = "", list[str](), journal.began_ns or now_ns
    for call, ended in _succeeded(journal):
        if call.name == PROPOSE:
            urls, steps, since_ns = [], [], ended.at_ns
            continue
        result = ended.value if isinstance(ended.value, dict) else {}
        steps += filter(None, [_step(call, result, page, origin)])
        if call.name.startswith("browser_") and (url := _URL.match(text := result.get("text", ""))):
            page, latest = text, list(filter(None, [path_within(origin, url[1])]))
            urls += latest
    provenance = GivenProvenance(urls=list(dict.fromkeys(urls or latest))[-MOST_ENTRIES:], steps=steps[-MOST_ENTRIES:])
    if recording:
        from_ms, to_ms = (max(0, at_ns // 10**6 - recording.start_ms) for at_ns in (since_ns, now_ns))
        provenance.recording_id, provenance.range = recording.id, RecordingRange(from_ms=from_ms, to_ms=to_ms)
    return provenance


def _succeeded(journal: Journal) -> Iterator[tuple[Call, CallEnded]]:
    return ((call, call.ended) for call in journal.calls.values() if call.ended and call.ended.error is None)


def _step(call: Call, result: dict[str, Any], page: str, origin: str) -> str | None:
    """None for a call that only looks."""
    given = call.arguments if isinstance(call.arguments, dict) else {}
    match call.name:
        case "browser_navigate" | "browser_tabs" if given.get("url"):
            return f"Opened {path_within(origin, given['url'])}"
        case "browser_navigate_back":
            return "Went back"
        case "browser_fill_form":
            return f"Filled in {_elements(call, given['fields'], 'name', page)}"
        case "browser_press_key":
            return f"Pressed {given['key'] if _NAMED_KEY.fullmatch(given['key']) else 'a key'}"
        case "browser_handle_dialog":
            return "Accepted a dialog" if given["accept"] else "Dismissed a dialog"
        case "sign_in":
            return "Signed in" if result.get("status") == "signed_in" else "Tried to sign in"
        case "read_last_email":
            return "Read a mail" if result else None
    verb = _ON_AN_ELEMENT.get(call.name)
    return verb and f"{verb} {_elements(call, [given], 'element', page)}"


def _elements(call: Call, targets: Sequence[dict[str, Any]], key: str, page: str) -> str:
    """In the model's words, less any that it typed, or else as the snapshot before had them."""
    names = [each.get(key) or _in_snapshot(page, each["ref"]) for each in targets]
    described: str = without_typed(call.name, call.arguments, ", ".join(names))[1]
    return described


def _in_snapshot(page: str, ref: str) -> str:
    line = re.search(rf"""- '?(\w+(?: "[^\n]*?")?)(?: \[[^]\n]*])* \[ref={re.escape(ref)}]""", page)
    return f"the {line[1]}" if line else "an element"
