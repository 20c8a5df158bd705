"""Fills in and sends a login form. What it types is in no reply and no error."""

import asyncio
from contextlib import suppress
from typing import Any, cast

from playwright.async_api import ElementHandle, Page

from pilothouse.browser import protocol
from pilothouse.browser.host.errors import FAILURES, Refusal, explain
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.settling import settle

SIGN_IN_SECONDS, APPEAR_SECONDS, LEAVE_SECONDS, POLL_SECONDS = 40, 2, 3, 0.1
PASSWORD_FIELD = "input[type=password]"

# Of the form that holds the password field. A page may have others, such as a search or a registration.
_LOGIN_FIELD = """(password) => {
    const fields = [...(password.form?.elements ?? password.getRootNode().querySelectorAll("input"))];
    const before = fields.slice(0, fields.indexOf(password)).reverse().filter(
        (each) => /^(text|email|tel)$/.test(each.type) && !each.disabled && !each.readOnly && each.checkVisibility());
    const isNamedSo = (each) => /user|login|mail/i.test([each.autocomplete, each.name, each.id, each.type].join());
    return before.find(isNamedSo) ?? before[0] ?? null;
}"""
_SUBMIT_BUTTON = """(password) => {
    const scope = password.form ?? password.getRootNode();
    const buttons = [...scope.querySelectorAll("button, input[type=submit], [role=button]")].filter(
        (each) => password.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING && each.checkVisibility());
    const says = (each) => /^\\s*((sign|log)[ -]?(in|on)|submit|continue)\\s*$/i.test(each.value || each.textContent);
    return buttons.find(says) ?? buttons.find((each) => password.form && each.type === "submit") ?? null;
}"""
_TAKE_STORAGE = "() => { const kept = { ...localStorage }; localStorage.clear(); return kept; }"
_PUT_STORAGE = "(kept) => Object.entries(kept).forEach(([name, value]) => localStorage.setItem(name, value))"


async def sign_in(session: Session, given: protocol.SignIn) -> protocol.SignInResult:
    if session.pinning is None:
        raise Refusal("Only a browser that is pinned to an app signs in.")
    async with session.turn:
        await session.tabs.ready()
        await session.pinning.settled()
        session.pinning.refusal, session.secrets.is_person_typing = None, False
        try:
            async with asyncio.timeout(SIGN_IN_SECONDS):
                outcome = await session.unless_dialog(_attempt(session, session.pinning.resolve(given.url), given))
        except FAILURES as error:
            outcome = protocol.SignInResult("failed", explain(error))
        await session.pinning.settled()
        if session.pinning.refusal:
            return protocol.SignInResult("unsupported", "The sign-in leads to another site, which does not open here.")
        return outcome or protocol.SignInResult("failed", "The page has opened a dialog.")


async def _attempt(session: Session, url: str, given: protocol.SignIn) -> protocol.SignInResult:
    page, selector = session.tabs.current.page, given.password_field or PASSWORD_FIELD
    status = await _open(session, url)
    if not (password := await _shown(page, selector) or await _shown_to_a_stranger(session, url, selector)):
        if status >= 400:
            return protocol.SignInResult("unsupported", f"The login page answered {status}. Check the login URL.")
        return protocol.SignInResult("unsupported", "The login page has no password field.")
    try:
        await _submit(session, password, given)
        return await _judge(session, selector)
    finally:
        for field in {selector, PASSWORD_FIELD}:
            with suppress(*FAILURES):
                await page.locator(f"css={field}").evaluate_all("(all) => all.forEach((each) => { each.value = '' })")


async def _open(session: Session, url: str) -> int:
    tab = session.tabs.current
    await tab.prepare_to_leave()
    session.traffic.forget()
    response = await tab.page.goto(url, wait_until="domcontentloaded")
    await settle(session, is_brief=False)
    return response.status if response else 200


async def _shown_to_a_stranger(session: Session, url: str, selector: str) -> ElementHandle | None:
    """An app may send those who are signed in away from its login page. If that was not it, they stay signed in."""
    page, context = session.tabs.current.page, session.context
    cookies, stored = await context.cookies(), await page.evaluate(_TAKE_STORAGE)
    if not (cookies or stored):
        return None
    found = None
    try:
        await context.clear_cookies()
        await _open(session, url)
        found = await _shown(page, selector)
    finally:
        if found is None:
            await context.add_cookies(cast(Any, cookies))
            await page.evaluate(_PUT_STORAGE, stored)
    return found


async def _submit(session: Session, password: ElementHandle, given: protocol.SignIn) -> None:
    tab = session.tabs.current
    if login := await _part(tab.page, password, given.login_field, _LOGIN_FIELD, "login field"):
        await login.fill(given.login)
    await password.fill(given.password)
    button = await _part(tab.page, password, given.submit_field, _SUBMIT_BUTTON, "submit button")
    tab.sought = None
    await (button.click(no_wait_after=True) if button else password.press("Enter"))
    await settle(session, is_brief=False)


async def _judge(session: Session, selector: str) -> protocol.SignInResult:
    tab = session.tabs.current
    # An error after a redirect is the next page's own: Django's default one does not exist.
    response = await tab.sought.response() if tab.sought and not tab.sought.redirected_from else None
    if response and response.status >= 400:
        return protocol.SignInResult("failed", f"The app answered the form with {response.status}.")
    if tab.page.url.startswith("chrome-error:"):
        return protocol.SignInResult("failed", "The app did not answer the form.")
    field = tab.page.locator(f"css={selector}").filter(visible=True).first
    with suppress(*FAILURES):  # A form that a script sends goes in its own time.
        await field.wait_for(state="hidden", timeout=POLL_SECONDS * 1000 if tab.sought else LEAVE_SECONDS * 1000)
    if await field.count():
        return protocol.SignInResult("failed", "The page still asks for a password. Check the login and the password.")
    return protocol.SignInResult("signed_in", "The app accepted the login and the password.")


async def _part(
    page: Page, password: ElementHandle, selector: str | None, finder: str, what: str
) -> ElementHandle | None:
    if not selector:
        return (await password.evaluate_handle(finder)).as_element()
    if (found := await _shown(page, selector)) is None:
        raise Refusal(f"Nothing on the login page matches the selector of the {what}.")
    return found


async def _shown(page: Page, selector: str) -> ElementHandle | None:
    if ">>" in selector:  # Playwright's way to chain selectors of other kinds.
        raise Refusal("A selector is not valid CSS.")
    field = page.locator(f"css={selector}").filter(visible=True).first
    for _ in range(round(APPEAR_SECONDS / POLL_SECONDS)):
        if await field.count():
            return await field.element_handle()
        await asyncio.sleep(POLL_SECONDS)
    return None
