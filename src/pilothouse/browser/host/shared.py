"""What an agent and a person can both do."""

from playwright.async_api import Locator

from pilothouse.browser import actions, protocol
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.keyboard import press
from pilothouse.browser.host.session import Session

_BESIDE_THE_PAGE = (actions.AnswerDialog, actions.SelectTab, actions.CloseTab, actions.NewTab)
_DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_OPTION_INDEXES = """(select, wanted) => select.options && wanted.map((text) => {
    const options = [...select.options];
    return (options.find((each) => each.value === text) ?? options.find((each) => each.label === text.trim()))?.index;
})"""


def needs_the_page(command: object) -> bool:
    return not isinstance(command, _BESIDE_THE_PAGE)


async def do_shared(session: Session, command: object) -> None:
    tab = session.tabs.current
    match command:
        case actions.PressKey(key):
            await press(session, key)
        case actions.Scroll(delta_y, delta_x):
            x, y = (length / 2 for length in protocol.VIEWPORT)
            await tab.pointer.apply([actions.InputEvent(type="wheel", x=x, y=y, delta_x=delta_x, delta_y=delta_y)])
            await tab.pointer.answered()
            await tab.page.evaluate(_DRAWN)  # The wheel is acknowledged before the page has moved.
        case actions.GoBack():
            if (await tab.send("Page.getNavigationHistory"))["currentIndex"] == 0:
                raise Refusal("There is no earlier page.")
            await tab.prepare_to_leave()
            await tab.page.go_back(wait_until="commit")
        case actions.Reload():
            await tab.prepare_to_leave()
            await tab.page.reload(wait_until="commit")
        case actions.SelectTab(number):
            session.tabs.select(number)
        case actions.CloseTab(number):
            await session.tabs.close(number)
        case actions.AnswerDialog(accept, text):
            if (dialog := tab.dialog) is None:
                raise Refusal("No dialog is open.")
            tab.set_dialog(None)
            await (dialog.accept(dialog.default_value if text is None else text) if accept else dialog.dismiss())


async def choose(select: Locator, values: list[str]) -> None:
    """By value or by label."""
    if (indexes := await select.evaluate(_OPTION_INDEXES, values)) is None:
        raise Refusal("That element is not a drop-down list. Click it, and then click the option.")
    if None in indexes:
        raise Refusal(f"The list has no option {values[indexes.index(None)]!r}.")
    await select.select_option(index=indexes)
