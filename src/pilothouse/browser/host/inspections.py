"""An agent's questions about the page. None of them changes it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from playwright.async_api import Frame, Locator, Page

from pilothouse.browser import actions
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.secrets import hide
from pilothouse.browser.host.session import Session
from pilothouse.browser.host.snapshot import IS_SECRET, element_of, read_page, secret_values

MOST_CHARACTERS, LONGEST_LINE = 6000, 500
_ROLE_AND_NAME = re.compile(r"""- '?(\w+)(?: ("(?:[^"\\]|\\.)*"))?""")
# A drop-down list is known by its value or by its label.
_VALUES = """(field) => {
    if (field.matches("[type=checkbox], [type=radio]")) return [String(field.checked)];
    if (field.hasAttribute("aria-checked")) return [field.getAttribute("aria-checked")];
    return [String(field.value ?? field.textContent), ...[...(field.selectedOptions ?? [])].map((each) => each.label)];
}"""


async def inspect(session: Session, question: actions.Inspection) -> str:
    page = session.tabs.current.page
    hidden = session.secrets.typed + await secret_values(page)
    match question:
        case actions.Find(text):
            lines = hide(await read_page(page), hidden).split("\n")
            found = [line.strip() for line in lines if text.casefold() in line.casefold()]
            return _listed(found, hidden) or "No line of the snapshot holds that text."
        case actions.ListMessages(level):
            return _listed(session.logbook.messages(level)[::-1], hidden, "Newest first:") or "Nothing was logged."
        case actions.ListRequests():
            return _listed(list(session.logbook.requests)[::-1], hidden, "Newest first:") or "Nothing was requested."
        case actions.NameLocator(ref):
            return await _locator_of(page, ref)
        case actions.VerifyElement(role, name):
            await _require(page, lambda frame: frame.get_by_role(cast(Any, role), name=name), f'{role} named "{name}"')
        case actions.VerifyText(text):
            await _require(page, lambda frame: frame.get_by_text(text), f'text "{text}"')
        case actions.VerifyList(ref, items):
            whole = await element_of(page, ref)
            if missing := [item for item in items if not await whole.get_by_text(item).filter(visible=True).count()]:
                raise Refusal(f"The list does not show {', '.join(map(_quoted, missing))}.")
        case actions.VerifyValue(ref, value):
            await _require_value(await element_of(page, ref), value)
    return "It is so."


def _listed(lines: Sequence[str], hidden: list[str], heading: str = "Found:") -> str:
    """Hiding comes before cutting, which could leave half of a secret."""
    kept, room = [heading], MOST_CHARACTERS
    for index, line in enumerate(lines):
        shown = hide(line, hidden)[:LONGEST_LINE]
        if (room := room - len(shown) - 1) < 0:
            kept.append(f"And {len(lines) - index} more.")
            break
        kept.append(shown)
    return "\n".join(kept) if lines else ""


async def _require(page: Page, locate: Callable[[Frame], Locator], what: str) -> None:
    if not any([await locate(frame).filter(visible=True).count() for frame in page.frames if frame.url]):
        raise Refusal(f"The page shows no {what}.")


async def _require_value(field: Locator, wanted: str) -> None:
    if await field.evaluate(IS_SECRET):
        raise Refusal("That field holds a secret, so its value cannot be checked.")
    if wanted not in (values := await field.evaluate(_VALUES)):
        raise Refusal(f"The value is {_quoted(values[-1])}, not {_quoted(wanted)}.")


async def _locator_of(page: Page, ref: str) -> str:
    line = next((line for line in (await read_page(page)).split("\n") if f"[ref={ref}]" in line), "")
    element = await element_of(page, ref)
    frame = await (await element.element_handle()).owner_frame() or page.main_frame
    named = _ROLE_AND_NAME.search(line.replace("''", "'") if line.lstrip().startswith("- '") else line)
    if test_id := await element.get_attribute("data-testid"):
        alike, code = frame.get_by_test_id(test_id), f"get_by_test_id({_quoted(test_id)})"
    elif named and named[2]:
        alike = frame.get_by_role(cast(Any, named[1]), name=json.loads(named[2]), exact=True)
        code = f'get_by_role("{named[1]}", name={named[2]}, exact=True)'
    elif named and named[1] != "generic":
        alike, code = frame.get_by_role(cast(Any, named[1])), f'get_by_role("{named[1]}")'
    else:
        text = " ".join((await element.inner_text()).split())
        alike, code = frame.get_by_text(text, exact=True), f"get_by_text({_quoted(text)}, exact=True)"
    index = await alike.evaluate_all("(all, one) => all.indexOf(one)", await element.element_handle())
    if index < 0:
        raise Refusal("That element has no role, name, text or test id to be found by.")
    root = "page" if frame is page.main_frame else f"page.frame(url={_quoted(frame.url)})"
    return f"{root}.{code}" + (f".nth({index})" if await alike.count() > 1 else "")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
