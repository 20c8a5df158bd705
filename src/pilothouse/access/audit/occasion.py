"""What one request, tool call or command has asked permission for. A door opens it, and `Caller.require` fills it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pilothouse.access.grants import Action

if TYPE_CHECKING:
    from pilothouse.access.caller import Caller
    from pilothouse.access.platform import Platform

Door = Literal["http", "mcp", "cli", "assistant"]
Outcome = Literal["allowed", "refused", "failed"]


class Target(NamedTuple):
    type: str
    id: str | None = None
    name: str | None = None


@dataclass
class Deed:
    """An entry that is not written yet."""

    caller: "Caller"
    actions: list[Action] = field(default_factory=list)
    subject: object | None = None
    detail: str | None = None
    is_refused: bool = False
    is_noted: bool = False


@dataclass
class Occasion:
    door: Door
    operation: str = ""
    platform: "Platform | None" = None
    address: str | None = None
    is_read: bool = False
    outcome: Outcome = "allowed"
    request: Mapping[str, Any] | None = None  # The ASGI scope, which learns its route later.
    is_over: bool = False  # Work that it set off inherits the context, and may outlive it.
    deed: Deed | None = None
    recorded: set[Action] = field(default_factory=set)
    has_entry: bool = False

    def deed_of(self, caller: "Caller") -> Deed:
        self.deed = self.deed or Deed(caller)
        return self.deed


_CURRENT: ContextVar[Occasion | None] = ContextVar("pilothouse_occasion", default=None)


def current() -> Occasion | None:
    occasion = _CURRENT.get()
    return None if occasion is None or occasion.is_over else occasion


@contextmanager
def opened(occasion: Occasion) -> Iterator[None]:
    token = _CURRENT.set(occasion)
    try:
        yield
    finally:
        occasion.is_over = True
        _CURRENT.reset(token)


def note_asked(caller: "Caller", action: Action, subject: object | None, *, is_refused: bool) -> None:
    occasion = current()
    if occasion is None or (action in occasion.recorded and not is_refused):
        return
    deed = occasion.deed_of(caller)
    if action not in deed.actions:
        deed.actions.append(action)
    deed.subject = subject if deed.subject is None else deed.subject
    deed.is_refused |= is_refused


def note(caller: "Caller", subject: object | None = None, *, detail: str | None = None) -> None:
    """Call it before the write: for what takes no permission, for a read that matters, or to say more.

    `subject` is a record or a `Target`. `detail` is a few words of ours, and never a secret or a user's text.
    """
    if occasion := current():
        deed = occasion.deed_of(caller)
        deed.subject = deed.subject if subject is None else subject
        deed.detail, deed.is_noted = detail or deed.detail, True
