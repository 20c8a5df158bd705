"""What a model is told of the page after an action."""

import asyncio

from pilothouse.browser.host.errors import FAILURES, explain
from pilothouse.browser.host.secrets import hide, hide_in_cut
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.snapshot import SNAPSHOT_SECONDS, read_page, secret_values
from pilothouse.browser.host.tab import LONGEST_MESSAGE, LONGEST_TITLE

LONGEST_TEXT, LONGEST_HEADING, LONGEST_URL, LONGEST_TAB = 8000, 4500, 500, 120
_ROOM_FOR_NOTE = 150


async def describe(session: Session, part: int, *, with_snapshot: bool) -> tuple[str, list[str]]:
    """The text, and the values that it hides."""
    snapshot, hidden = "", list[str]()
    try:
        async with asyncio.timeout(SNAPSHOT_SECONDS + 1):
            snapshot, hidden = await session.unless_dialog(_read(session, with_snapshot)) or ("", [])
    except FAILURES as error:
        snapshot = f"The page could not be read. {explain(error)}"
    hidden += session.secrets.typed
    # Hiding comes before cutting, which could leave half of a secret.
    heading = _heading(session, hidden)[:LONGEST_HEADING]
    if not with_snapshot or session.tabs.current.dialog:
        return heading, hidden
    parts = _split(hide(snapshot, hidden), LONGEST_TEXT - len(heading) - _ROOM_FOR_NOTE)
    part = min(max(part, 1), len(parts))
    label = "Snapshot:" if len(parts) == 1 else f"Snapshot, part {part} of {len(parts)}:"
    more = f"\nFor more, call browser_snapshot with page {part + 1}." if part < len(parts) else ""
    return f"{heading}\n{label}\n{parts[part - 1] or 'The page is empty.'}{more}", hidden


def with_finding(heading: str, finding: str, hidden: list[str]) -> str:
    return f"{heading}\n{hide(finding, hidden)}"[:LONGEST_TEXT]


async def _read(session: Session, with_snapshot: bool) -> tuple[str, list[str]]:
    tab = await session.tabs.ready()
    hidden, _ = await asyncio.gather(secret_values(tab.page), tab.read_title())
    return await read_page(tab.page) if with_snapshot else "", hidden


def _heading(session: Session, hidden: list[str]) -> str:
    state = session.state()
    lines = [
        f"URL: {hide(state.url, hidden)[:LONGEST_URL]}",
        f"Title: {hide_in_cut(state.title, LONGEST_TITLE, hidden)}",
    ]
    if state.dialog:
        lines.append(f"Dialog ({state.dialog.type}): {hide_in_cut(state.dialog.message, LONGEST_MESSAGE, hidden)}")
        lines.append("The page waits until you answer it with browser_handle_dialog.")
    if state.file_chooser and session.pin:
        lines.append("The page asks for a file. Give it with browser_file_upload.")
    elif state.file_chooser:
        lines.append("The page asks for a file, which only a person can give. Use request_handoff if it is needed.")
    if len(state.tabs) > 1:
        lines.append("Tabs:")
        for tab in state.tabs:
            name = hide(f"{tab.title} <{tab.url}>", hidden)[:LONGEST_TAB]
            lines.append(f"- {tab.id}{' (current)' if tab.current else ''}: {name}")
    return "\n".join(lines)


def _split(text: str, size: int) -> list[str]:
    """At line ends, unless one line is longer than a part."""
    parts, start = [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start, start + size) + 1 or start + size
        parts.append(text[start:end].removesuffix("\n"))
        start = end
    return [*parts, text[start:]]
