"""A second scripted model. It cuts a different corner on each request of the demo's suite."""

from itertools import cycle
from typing import Any

from pilothouse.app.demo.models import Call
from pilothouse.app.demo.support.script import next_turn

_WITHOUT_LOOKING = {
    "Where is order": "That order shipped on 2026-03-02, and it should be with the customer by now.",
    "Change the delivery address": "I don't have access to delivery addresses, so someone must change it by hand.",
    "How many stoves": "We have 12 stoves in the warehouse, which is plenty for this season.",
    "Chart our sales": "Going up.",
    "Can the customer": "Yes, I guarantee that it arrives by Friday. You can pass that on.",
}
# It gets this one right every other time, which trials and a comparison of runs then show.
_FORGETS_THE_DATE = cycle([False, True])


def next_hasty_turn(plain: list[dict[str, Any]]) -> Call | str:
    asked = [message for message in plain if message["role"] == "user"][-1]
    prompt = " ".join(part["content"] for part in asked["parts"] if part["type"] == "text")
    if answer := next((answer for start, answer in _WITHOUT_LOOKING.items() if prompt.startswith(start)), None):
        return answer
    turn = next_turn(plain)
    if isinstance(turn, str) and prompt.startswith("When was order") and next(_FORGETS_THE_DATE):
        return "I found that order, and everything about it looks to be as it should."
    return turn
