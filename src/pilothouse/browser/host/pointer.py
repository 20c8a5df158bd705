"""Mouse input. Chromium turns a move with a button down into HTML drag and drop by itself."""

import asyncio
from contextlib import suppress
from typing import Any

from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.tab import Tab
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.protocol import VIEWPORT, InputEvent

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
_TYPES = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}


async def point(tab: Tab, events: list[InputEvent]) -> None:
    """Chromium keeps the order, so the events go out together. Only a drag waits, as it starts a moment late."""
    sent = []
    for event in events:
        is_drag = event.type == "pointer" and event.action == "move" and bool(tab.held)
        sent.append(in_background(tab.send("Input.dispatchMouseEvent", _parameters(tab, event))))
        if is_drag:
            await sent[-1]
    await asyncio.gather(*sent)


async def click(tab: Tab, x: float, y: float) -> None:
    await point(tab, [InputEvent(type="pointer", action=action, x=x, y=y) for action in ("down", "up")])


async def scroll(tab: Tab, delta_x: float, delta_y: float) -> None:
    x, y = VIEWPORT[0] / 2, VIEWPORT[1] / 2
    await point(tab, [InputEvent(type="wheel", x=x, y=y, delta_x=delta_x, delta_y=delta_y)])
    with suppress(*FAILURES):  # The wheel is acknowledged before the page has moved.
        await tab.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def let_go(tab: Tab) -> None:
    """Of buttons that a person left down, outside the page so that nothing is clicked or dropped."""
    for button in tab.held:
        released = {"type": "mouseReleased", "x": -1, "y": -1, "button": button}
        in_background(tab.send("Input.cancelDragging"))
        in_background(tab.send("Input.dispatchMouseEvent", released))
    tab.held.clear()


def _parameters(tab: Tab, event: InputEvent) -> dict[str, Any]:
    where = {"x": event.x, "y": event.y, "modifiers": event.modifiers}
    if event.type == "wheel":
        return where | {"type": "mouseWheel", "deltaX": event.delta_x, "deltaY": event.delta_y}
    action = event.action or "move"
    if action == "down":
        tab.held.add(event.button)
    elif action == "up":
        tab.held.discard(event.button)
    return where | {
        "type": _TYPES[action],
        "button": min(tab.held, default="none") if action == "move" else event.button,
        "buttons": sum(_BUTTON_BITS[button] for button in tab.held),
        "clickCount": 0 if action == "move" else event.click_count,
        "force": 0.5 if tab.held else 0,
    }
