"""An agent's actions, and the checkpoints that stop them."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Page

from pilothouse.access.network import AddressRefused, port_of
from pilothouse.browser import actions, protocol
from pilothouse.browser.host.errors import FAILURES, Refusal, explain, is_timeout
from pilothouse.browser.host.gestures import upload
from pilothouse.browser.host.inspections import inspect
from pilothouse.browser.host.mouse import drag, use_mouse
from pilothouse.browser.host.report import describe, with_finding
from pilothouse.browser.host.secrets import hide
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.settling import settle
from pilothouse.browser.host.shared import choose, do_shared, needs_the_page
from pilothouse.browser.host.snapshot import element_of, photograph, print_pdf, secret_values
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.patterns import matches

ACTION_SECONDS, POLL_SECONDS = 13, 0.1
_LEAVING = (actions.Navigate, actions.GoBack, actions.NewTab, actions.SelectTab, actions.CloseTab)
_LOOKING = actions.Snapshot | actions.TakeScreenshot | actions.PrintPdf | actions.Wait | actions.Inspection


async def act(session: Session, command: protocol.Act) -> protocol.Acted:
    # Before the turn, so that gestures which still wait for theirs are refused.
    session.epoch = max(session.epoch, command.epoch)
    async with session.turn:
        action, acted = command.action, protocol.Acted()
        await session.tabs.ready()
        session.traffic.forget()
        if session.pinning:
            await session.pinning.settled()
            session.pinning.refusal = None
        for tab in session.tabs.all:
            tab.sought = None
            tab.download_refused.clear()
            tab.pointer.let_go()
            if command.clear and matches(command.clear, tab.url):
                tab.cleared.add(command.clear)
        if not isinstance(action, _LEAVING) and (checkpoint := _checkpoint(session, command)):
            acted.checkpoint, acted.was_done = checkpoint, False
        else:
            await _attempt(session, action, acted)
            acted.checkpoint = _checkpoint(session, command)
        part = action.page if isinstance(action, actions.Snapshot) else 1
        finding = acted.text
        acted.text, hidden = await describe(session, part, with_snapshot=acted.checkpoint is None and not finding)
        if acted.checkpoint is None and (checkpoint := _checkpoint(session, command)):  # It moved on as it was read.
            acted.checkpoint = checkpoint
            acted.text, hidden = await describe(session, part, with_snapshot=False)
        if acted.checkpoint:
            acted.image = acted.pdf = None
        elif finding:
            acted.text = with_finding(acted.text, finding, hidden)
        acted.text = protocol.sendable(acted.text)
        acted.error = acted.error and protocol.sendable(hide(acted.error, hidden))
        acted.secrets = session.secrets.typed
        return acted


def _checkpoint(session: Session, command: protocol.Act) -> str | None:
    tab = session.tabs.current
    return next((each for each in command.checkpoints if each not in tab.cleared and matches(each, tab.url)), None)


async def _attempt(session: Session, action: actions.Action, acted: protocol.Acted) -> None:
    tab = session.tabs.current
    waits = min(action.seconds, actions.LONGEST_WAIT_SECONDS) if isinstance(action, actions.Wait) else 0
    if not isinstance(action, _LOOKING):
        session.secrets.is_person_typing = False
    try:
        async with asyncio.timeout(ACTION_SECONDS + waits):
            if not needs_the_page(action) and tab.dialog:
                await _do_beside_dialog(session, action)
            elif tab.dialog is None:
                await session.unless_dialog(
                    _look(session, action, acted) if isinstance(action, _LOOKING) else _do(session, action)
                )
            elif not isinstance(action, actions.Snapshot):
                raise Refusal("A dialog is open. Answer it first, with browser_handle_dialog.")
    except FAILURES as error:
        if not tab.page.is_closed():  # Closing is what a popup's last button does.
            acted.error = explain(error)
        if isinstance(action, _LEAVING) and session.traffic.is_loading_page and is_timeout(error):
            in_background(tab.send("Page.stopLoading"))  # A page cannot be read while it waits for the next.
    if not isinstance(action, _LOOKING) and (acted.error is None or tab.sought):
        await session.unless_dialog(settle(session, is_brief=acted.error is not None))
    if session.pinning:
        await session.pinning.settled()
    tab = session.tabs.current
    if session.pinning and session.pinning.refusal:
        acted.error = session.pinning.refusal
    elif await tab.tried_download() or "Download is starting" in (acted.error or ""):
        acted.error = "That is a download, and downloads are refused."
    elif tab.sought or tab.opener:
        acted.error = session.proxy.problem_with(tab.sought.url if tab.sought else tab.url) or acted.error


async def _do_beside_dialog(session: Session, action: actions.Action) -> None:
    if isinstance(action, actions.NewTab):
        await session.tabs.new()
        if action.url:
            await session.unless_dialog(_do(session, actions.Navigate(action.url)))
    else:
        await do_shared(session, action)


async def _look(session: Session, action: actions.Action, acted: protocol.Acted) -> None:
    page = session.tabs.current.page
    if isinstance(action, actions.Wait):
        await _wait(session, min(action.seconds, actions.LONGEST_WAIT_SECONDS), action.text)
    elif isinstance(action, actions.TakeScreenshot):
        acted.image = await photograph(page, session.secrets.typed + await secret_values(page))
    elif isinstance(action, actions.PrintPdf):
        acted.pdf = await print_pdf(page, session.secrets.typed)
    elif isinstance(action, actions.Inspection):
        acted.text = await inspect(session, action)


async def _do(session: Session, action: actions.Action) -> None:
    page = session.tabs.current.page
    match action:
        case actions.Navigate(url):
            address = _checked(session, url)
            await session.tabs.current.prepare_to_leave()
            await page.goto(address, wait_until="domcontentloaded")
        case actions.NewTab(url):
            address = _checked(session, url) if url else ""
            tab = await session.tabs.new()
            if address:
                await tab.page.goto(address, wait_until="domcontentloaded")
        case actions.Click(ref):
            await (await element_of(page, ref)).click(no_wait_after=True)
        case actions.Hover(ref):
            await (await element_of(page, ref)).hover()
        case actions.Type(ref, text, submit):
            await (await element_of(page, ref)).fill(text)
            if submit:
                await page.keyboard.press("Enter")
        case actions.FillForm(fields):
            await _fill_form(page, fields)
        case actions.SelectOption(ref, values):
            await choose(await element_of(page, ref), values)
        case actions.Drag(start_ref, end_ref):
            await drag(session.tabs.current, await element_of(page, start_ref), await element_of(page, end_ref))
        case actions.Mouse():
            await use_mouse(session.tabs.current, action)
        case actions.Upload():
            await upload(session.tabs.current, action)
        case _:
            await do_shared(session, action)


def _checked(session: Session, url: str) -> str:
    try:
        parts = urlsplit(url := session.pinning.resolve(url) if session.pinning else url.strip())
        port_of(parts.scheme, parts.port)
    except AddressRefused as refusal:
        raise Refusal(str(refusal)) from None
    except ValueError:
        raise Refusal("That is not a valid address.") from None
    return url


async def _fill_form(page: Page, fields: list[actions.FormField]) -> None:
    elements = [await element_of(page, field.ref) for field in fields]
    for field, element in zip(fields, elements, strict=True):
        try:
            if field.type in ("checkbox", "radio"):
                if (value := field.value.strip().lower()) not in ("true", "false"):
                    raise Refusal('It takes "true" or "false".')
                await element.set_checked(value == "true")
            elif field.type == "combobox":
                await choose(element, [field.value])
            else:
                await element.fill(field.value)
        except FAILURES as error:
            raise Refusal(f"The fields before {field.ref} were filled, but not that one. {explain(error)}") from None


async def _wait(session: Session, seconds: float, text: str | None) -> None:
    if not text:
        await asyncio.sleep(seconds)
        return
    with suppress(TimeoutError):
        async with asyncio.timeout(max(seconds, 5 * POLL_SECONDS)):
            while True:
                frames = session.tabs.current.page.frames
                counts = (frame.get_by_text(text).filter(visible=True).count() for frame in frames if frame.url)
                if any(isinstance(n, int) and n for n in await asyncio.gather(*counts, return_exceptions=True)):
                    return
                await asyncio.sleep(POLL_SECONDS)
    raise Refusal(f"The text did not show in {seconds:g} seconds.")
