"""Keys, text and the session's own clipboard."""

from contextlib import suppress

from playwright.async_api import Frame

from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.keys import Key
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.tab import Tab

# An input method's keys type nothing. Its text comes as an event of its own.
_COMPOSING = ("", "Process", "Dead", "Unidentified")


async def press(session: Session, chord: str) -> None:
    key = Key.parse(chord)
    await strike(session, key, is_down=True)
    await strike(session, key, is_down=False)


async def strike(session: Session, key: Key, *, is_down: bool) -> None:
    if key.key in _COMPOSING:
        return
    tab, key = session.tabs.current, key.for_this_system()
    if is_down and key.command in ("copy", "cut"):
        selection = await (await _focused_frame(tab)).evaluate("window.__pilothouse?.selection()")
        session.clipboard = str(selection or session.clipboard)
    await tab.send("Input.dispatchKeyEvent", key.event(is_down=is_down))
    if is_down and key.command == "paste" and session.clipboard:
        await paste(tab, session.clipboard)


async def insert(tab: Tab, text: str) -> None:
    await tab.send("Input.insertText", {"text": text})


async def paste(tab: Tab, text: str) -> None:
    if await (await _focused_frame(tab)).evaluate("text => window.__pilothouse?.paste(text) ?? true", text):
        await insert(tab, text)


async def _focused_frame(tab: Tab) -> Frame:
    """Only the frame that has the focus may see what is pasted, so this goes down from the top."""
    frame = tab.page.main_frame
    with suppress(*FAILURES):
        while frame.child_frames:
            focused = await frame.evaluate_handle("window.__pilothouse?.focused() ?? document.activeElement")
            inner = await element.content_frame() if (element := focused.as_element()) else None
            await focused.dispose()
            if inner is None:
                break
            frame = inner
    return frame
