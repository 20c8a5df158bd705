"""A page's mouse, with HTML drag and drop."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from math import dist, isfinite
from typing import Any

from pilothouse.browser.actions import InputEvent
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.tasks import in_background

MOST_UNANSWERED = 16
DRAG_PIXELS, DRAG_START_SECONDS = 4, 0.1
# Chromium merges the moves of one frame, and a page's own drag code needs some to start and more to move.
FIRST_MOVES = 3
_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
_TYPES = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}


class Pointer:
    def __init__(self, send: Callable[[str, dict[str, Any]], Coroutine[Any, Any, Any]]) -> None:
        self._send = send
        self._unanswered: deque[asyncio.Task[Any]] = deque()
        # Each button that is down, and where it was pressed.
        self.held: dict[str, tuple[float, float]] = {}
        self._dragging = asyncio.Event()
        self._dragged: dict[str, Any] = {}
        self._has_entered, self._moves = False, 0

    async def apply(self, events: list[InputEvent]) -> None:
        """Chromium keeps the order, so events go out together. A move takes a frame, and nothing waits for that."""
        if not all(isfinite(event.x + event.y + event.delta_x + event.delta_y) for event in events):
            raise Refusal("Points and distances must be finite numbers.")
        for event in events:
            if event.action == "up" and self._may_be_dragging(event):
                await self.answered()
                with suppress(TimeoutError):  # Chromium tells of a drag a moment after the move that began it.
                    await asyncio.wait_for(self._dragging.wait(), DRAG_START_SECONDS)
            if self._dragging.is_set() and event.type == "pointer":
                await self._drag(event)
            else:
                self._post("Input.dispatchMouseEvent", self._parameters(event))
            self._moves = self._moves + 1 if event.action == "move" and self._may_be_dragging(event) else 0
            if 0 < self._moves <= FIRST_MOVES:
                await self.answered()
        await self.answered(all_but=0 if any(event.action in ("down", "up") for event in events) else MOST_UNANSWERED)

    async def answered(self, all_but: int = 0) -> None:
        while len(self._unanswered) > all_but:
            await self._unanswered.popleft()

    def began_drag(self, event: dict[str, Any]) -> None:
        self._dragged, self._has_entered = event["data"], False
        self._dragging.set()
        if not self.held:
            self.let_go()

    def let_go(self) -> None:
        """Of what a person left held, outside the page so that nothing is clicked or dropped."""
        outside = {"x": -1, "y": -1}
        if self._dragging.is_set():
            self._post("Input.dispatchDragEvent", outside | {"type": "dragCancel", "data": self._dragged})
        for button in self.held:
            self._post("Input.dispatchMouseEvent", outside | {"type": "mouseReleased", "button": button})
        self._dragging.clear()
        self.held.clear()

    def _post(self, method: str, parameters: dict[str, Any]) -> None:
        self._unanswered.append(in_background(self._send(method, parameters)))

    def _may_be_dragging(self, event: InputEvent) -> bool:
        return "left" in self.held and dist(self.held["left"], (event.x, event.y)) >= DRAG_PIXELS

    async def _drag(self, event: InputEvent) -> None:
        if event.action == "down":  # The release was lost.
            self.let_go()
            self._post("Input.dispatchMouseEvent", self._parameters(event))
            return
        where = {"x": event.x, "y": event.y, "modifiers": event.modifiers, "data": self._dragged}
        # A target accepts a drop in `dragover`, which it gets only at the move after the one that entered it.
        steps = ["dragOver", "dragOver", "drop"] if event.action == "up" else ["dragOver"]
        for step in steps if self._has_entered else ["dragEnter", *steps]:
            await self._send("Input.dispatchDragEvent", where | {"type": step})
        self._has_entered = True
        if event.action == "up":
            self._dragging.clear()
            self.held.clear()

    def _parameters(self, event: InputEvent) -> dict[str, Any]:
        where = {"x": event.x, "y": event.y, "modifiers": event.modifiers}
        if event.type == "wheel":
            return where | {"type": "mouseWheel", "deltaX": event.delta_x, "deltaY": event.delta_y}
        action = event.action or "move"
        if action == "down":
            self.held[event.button] = (event.x, event.y)
        elif action == "up":
            self.held.pop(event.button, None)
        return where | {
            "type": _TYPES[action],
            "button": min(self.held, default="none") if action == "move" else event.button,
            "buttons": sum(_BUTTON_BITS[button] for button in self.held),
            "clickCount": 0 if action == "move" else event.click_count,
            "force": 0.5 if self.held else 0,
        }
