"""What is said, before a channel gives it a form."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from pilothouse.core.database import now
from pilothouse.scoring.text import counted

# The most pressing first, which is the order in which a digest counts and lists them.
_IN_A_DIGEST = {
    "alert.firing": ("alert", "fired"),
    "alert.recovered": ("alert", "recovered"),
    "evaluation.regressed": ("evaluation", "regressed"),
    "input_request.waiting": ("request", "waiting for a person"),
    "evaluation.finished": ("evaluation", "finished"),
}
# An alert's two notices share a place, so that they stay in the order in which they happened.
PRECEDENCE = {type: max(place, 1) for place, type in enumerate(_IN_A_DIGEST)}


class Notice(BaseModel):
    id: str
    type: str
    at: datetime = Field(default_factory=now)
    # Names what the team made, and never quotes a model or an end user: the history keeps it.
    title: str
    text: str
    # Under the console's address, with what a link to it says.
    path: str
    action: str
    # For a program.
    facts: dict[str, Any] = Field(default_factory=dict)
    # A digest's first notices.
    parts: list["Notice"] = Field(default_factory=list)

    @property
    def count(self) -> int:
        return int(self.facts["count"]) if self.parts else 1


def digest_of(first: Sequence[Notice], counts: Mapping[str, int]) -> Notice:
    said = [f"{counted(counts[type], noun)} {verb}" for type, (noun, verb) in _IN_A_DIGEST.items() if type in counts]
    count = sum(counts.values())
    if count == len(first) and len({each.path for each in first}) == 1:
        path, action = first[0].path, first[0].action
    elif "input_request.waiting" in counts:
        path, action = "/interactions", "See all that waits"
    elif first[0].type.startswith("alert."):
        path, action = "/alerts", "See the alerts"
    else:
        path, action = "/evaluations", "See the evaluations"
    return Notice(
        id=f"digest:{first[0].id}",
        type="digest",
        title=", ".join(said),
        text="They came close together, so they are sent as one message.",
        path=path,
        action=action,
        facts={"count": count, "counts": dict(counts)},
        parts=list(first),
    )
