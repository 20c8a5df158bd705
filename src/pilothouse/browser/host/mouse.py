"""An agent's drags, and its clicks at points. They go the way of a person's, which knows HTML drag and drop."""

from typing import Literal

from playwright.async_api import Locator

from pilothouse.browser import actions, protocol
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.tab import Tab

Point = tuple[float, float]
STEPS = 8


async def use_mouse(tab: Tab, mouse: actions.Mouse) -> None:
    start = mouse.x, mouse.y
    width, height = protocol.VIEWPORT
    for x, y in filter(None, [start, mouse.to]):
        if not (0 <= x < width and 0 <= y < height):
            raise Refusal(f"The point {x:g}, {y:g} is off the screen, which is {width} by {height} pixels.")
    events = [_event("move", start)]
    if mouse.button:
        way = _moves(start, mouse.to) if mouse.to else []
        events += [_event("down", start, mouse.button), *way, _event("up", mouse.to or start, mouse.button)]
    await tab.pointer.apply(events)
    await tab.pointer.answered()


async def drag(tab: Tab, source: Locator, target: Locator) -> None:
    """The drag begins before the page scrolls to its target."""
    x, y = start = await _centre(source)
    await tab.pointer.apply([_event("move", start), _event("down", start), *_moves(start, (x + 2 * STEPS, y))])
    await tab.pointer.answered()
    end = await _centre(target)
    await tab.pointer.apply([*_moves(start, end), _event("up", end)])


async def _centre(element: Locator) -> Point:
    await element.scroll_into_view_if_needed()
    if (box := await element.bounding_box()) is None:
        raise Refusal("The element is not visible.")
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def _moves(start: Point, end: Point) -> list[actions.InputEvent]:
    across, down = (end[0] - start[0]) / STEPS, (end[1] - start[1]) / STEPS
    return [_event("move", (start[0] + across * step, start[1] + down * step)) for step in range(1, STEPS + 1)]


def _event(
    action: Literal["move", "down", "up"], at: Point, button: Literal["left", "middle", "right"] = "left"
) -> actions.InputEvent:
    return actions.InputEvent(type="pointer", action=action, x=at[0], y=at[1], button=button)
