"""What a person does to the page."""

import asyncio
from itertools import groupby

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import FilePayload, Locator, Page

from pilothouse.browser import actions, protocol
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.keyboard import insert, paste, strike
from pilothouse.browser.host.keys import Key
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.shared import choose, do_shared, needs_the_page
from pilothouse.browser.host.tab import Tab

GESTURE_SECONDS, APPEAR_SECONDS, POLL_SECONDS = 15, 1, 0.1


async def steer(session: Session, command: protocol.Steer) -> None:
    gesture = command.gesture
    _check_epoch(session, command)
    if isinstance(gesture, actions.Input) and not await session.ordering.admit(command.sender, gesture.seq):
        return
    session.ordering.queued += 1
    async with session.turn, asyncio.timeout(GESTURE_SECONDS):
        session.ordering.queued -= 1
        _check_epoch(session, command)
        session.secrets.is_person_typing = True
        tab = await session.tabs.ready()
        try:
            if not needs_the_page(gesture):
                await do_shared(session, gesture)
            elif tab.dialog is None:
                await session.unless_dialog(_do(session, tab, gesture))
            elif isinstance(gesture, actions.Input):  # Such as the release of the click that opened the dialog.
                tab.pointer.let_go()
            else:
                raise Refusal("A dialog is open. Answer it first.")
        except PlaywrightError:
            if not tab.page.is_closed():  # Closing is what a popup's last button does.
                raise


def _check_epoch(session: Session, command: protocol.Steer) -> None:
    if command.epoch < session.epoch:
        raise Refusal("The agent has the browser again.", "stale")


async def _do(session: Session, tab: Tab, gesture: actions.Gesture) -> None:
    match gesture:
        case actions.Input(_, events):
            await _apply(session, tab, events)
        case actions.ClickAt(None, x, y):
            await tab.pointer.apply(
                [actions.InputEvent(type="pointer", action=way, x=x, y=y) for way in ("down", "up")]
            )
        case actions.ClickAt(str(selector)):
            await (await _find(tab.page, selector)).click(no_wait_after=True)
        case actions.TypeText(text, None):
            await insert(tab, text)
        case actions.TypeText(text, str(selector)):
            await (await _find(tab.page, selector)).fill(text)
        case actions.ChooseOption(selector, values):
            await choose(await _find(tab.page, selector), values)
        case actions.Upload():
            await upload(tab, gesture)
        case _:
            await do_shared(session, gesture)


async def _apply(session: Session, tab: Tab, events: list[actions.InputEvent]) -> None:
    events = _without_idle_moves(events, is_held=bool(tab.pointer.held), more_follows=session.ordering.queued > 0)
    for is_mouse, run in groupby(events, lambda event: event.type in ("pointer", "wheel")):
        if is_mouse:
            await tab.pointer.apply(list(run))
            continue
        for event in run:
            if event.type == "key":
                await strike(session, Key(event.key, event.code, event.modifiers), is_down=event.action != "up")
            else:
                await (paste if event.type == "paste" else insert)(tab, event.text)


def _without_idle_moves(
    events: list[actions.InputEvent], *, is_held: bool, more_follows: bool
) -> list[actions.InputEvent]:
    """Each move costs a frame's time, which a click behind it would wait for."""
    kept = []
    for index, event in enumerate(events):
        if event.type == "pointer" and event.action != "move":
            is_held = event.action == "down"
        elif event.type == "pointer" and not is_held:
            after = events[index + 1] if index + 1 < len(events) else None
            if (after.type == "pointer" and after.action == "move") if after else more_follows:
                continue
        kept.append(event)
    return kept


async def upload(tab: Tab, given: actions.Upload) -> None:
    files = [FilePayload(name=file.name, mimeType=file.content_type, buffer=file.data) for file in given.files]
    if given.selector:
        await (await _find(tab.page, given.selector)).set_input_files(files)
    elif tab.chooser is None:
        raise Refusal("The page is not asking for a file. Click its file field first, or give a selector.")
    elif len(files) > 1 and not tab.chooser.is_multiple():
        raise Refusal("This field takes one file.")
    elif files:
        chooser = tab.chooser
        tab.set_chooser(None)
        await chooser.set_files(files)
    tab.set_chooser(None)


async def _find(page: Page, selector: str) -> Locator:
    """The first match in the page or else in its frames, and a visible one before a hidden one."""
    if ">>" in selector:  # Playwright's way to chain selectors of other kinds.
        raise Refusal("The selector is not valid CSS.")
    for _ in range(round(APPEAR_SECONDS / POLL_SECONDS)):
        matches = [frame.locator(f"css={selector}") for frame in page.frames if frame.url]
        for found in [each.filter(visible=True) for each in matches] + matches:
            if await found.count():
                return found.first
        await asyncio.sleep(POLL_SECONDS)
    raise Refusal("Nothing on the page matches the selector.")
