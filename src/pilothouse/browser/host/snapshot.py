"""The page as a model gets it, in text or as a picture, without its secrets."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from playwright.async_api import Frame, Locator, Page

from pilothouse.browser.host.errors import FAILURES, Refusal
from pilothouse.browser.host.screen import QUALITY
from pilothouse.browser.host.secrets import HIDDEN, SHORTEST
from pilothouse.browser.host.tasks import in_background

FRAME_SECONDS, SNAPSHOT_SECONDS = 2, 6
# A field's line: its indent, its role with its name and marks, and after a colon its value or else its children.
_FIELD = re.compile(
    r"""( *)- '?(?:textbox|searchbox|spinbutton|combobox)\b"""
    r"""(?: "(?:[^"\\]|\\.)*"| /.*?/(?= \[))?((?: \[[^]]*])*)'?(?=:)"""
)
_REF = re.compile(r"\[ref=(\w+)]")
IS_SECRET = "field => __pilothouse.isSecret(field)"


async def secret_values(page: Page) -> list[str]:
    found = await _in_frames(page, "window.__pilothouse?.secretValues()")
    return [value for values in found if isinstance(values, list) for value in values if isinstance(value, str)]


async def read_page(page: Page) -> str:
    """Secret fields show that they are filled, but not with what."""
    lines = (await page.aria_snapshot(mode="ai", timeout=SNAPSHOT_SECONDS * 1000)).split("\n")
    fields = {index: field for index, line in enumerate(lines) if (field := _FIELD.match(line))}
    verdicts = await asyncio.gather(*(_is_secret(page, field[2]) for field in fields.values()))
    for (index, field), is_secret in zip(fields.items(), verdicts, strict=True):
        if is_secret:
            _hide_value(lines, index, field)
    return "\n".join(line for line in lines if line)


async def element_of(page: Page, ref: str) -> Locator:
    if re.fullmatch(r"(f\d+)?e\d+", ref):
        with suppress(*FAILURES):
            if await (element := page.locator(f"aria-ref={ref}")).count():
                return element
    raise Refusal(f"The ref {ref} is not on the page now. Use one from this fresh snapshot.")


async def photograph(page: Page, secrets: list[str]) -> bytes:
    async with _covered(page, secrets) as shown:
        return await page.screenshot(type="jpeg", quality=QUALITY, mask=shown, mask_color="gray")


async def print_pdf(page: Page, secrets: list[str]) -> bytes:
    async with _covered(page, secrets) as shown:
        # A PDF would hold the text under a cover too.
        if await secret_values(page) or any([await each.count() for each in shown]):
            raise Refusal("The page shows a secret, which a PDF cannot hide. Take a screenshot.")
        return await page.pdf(print_background=True)


@asynccontextmanager
async def _covered(page: Page, secrets: list[str]) -> AsyncIterator[list[Locator]]:
    """Covers the secret fields, and gives what else may show a secret."""
    try:
        frames = _loaded_frames(page)
        outcomes = await _in_frames(page, "window.__pilothouse?.cover()")
        if any(
            isinstance(outcome, Exception) and not frame.is_detached()
            for frame, outcome in zip(frames, outcomes, strict=True)
        ):
            raise Refusal("The page is still changing, so its secret fields could not be covered. Try again.")
        # Playwright looks for these where the page's scripts cannot see them.
        shown = [frame.get_by_text(secret) for frame in frames for secret in secrets if len(secret) >= SHORTEST]
        # A frame in which scripts may not run has no way to tell its secret fields from the others.
        shown += [
            frame.locator("input, textarea") for frame, done in zip(frames, outcomes, strict=True) if done is None
        ]
        yield shown
    finally:
        await asyncio.shield(in_background(_in_frames(page, "window.__pilothouse?.uncover()")))


def _hide_value(lines: list[str], index: int, field: re.Match[str]) -> None:
    if lines[index] != f"{field[0]}:":
        lines[index] = f"{field[0]}: {HIDDEN}"
    for child in range(index + 1, len(lines)):
        if not lines[child].startswith(f"{field[1]} "):
            break
        lines[child] = re.sub(r"(?<=- text: ).*", HIDDEN, lines[child]).replace(" [selected]", "")


async def _is_secret(page: Page, marks: str) -> bool:
    """A field that cannot be asked counts as one."""
    if ref := _REF.search(marks):
        with suppress(*FAILURES):
            return bool(await page.locator(f"aria-ref={ref[1]}").evaluate(IS_SECRET, timeout=FRAME_SECONDS * 1000))
    return True


def _loaded_frames(page: Page) -> list[Frame]:
    return [frame for frame in page.frames if frame.url]


async def _in_frames(page: Page, script: str) -> list[Any]:
    asked = (asyncio.wait_for(frame.evaluate(script), FRAME_SECONDS) for frame in _loaded_frames(page))
    return list(await asyncio.gather(*asked, return_exceptions=True))
