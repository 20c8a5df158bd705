"""What a server says to a browser host, and what it hears.

A connection carries one `Request`. The answer is one reply, or for `Watch` a stream of them. Each message is
MessagePack behind four bytes of length.
"""

import asyncio
from typing import Any, Literal

import msgspec
from msgspec import Struct

from pilothouse.browser.actions import Action, Gesture

VIEWPORT = (1280, 720)
LARGEST_MESSAGE = 64 * 1024 * 1024

Reason = Literal["gone", "full", "stale", "failed"]


class Launch(Struct):
    """The first line of the host's standard input, as JSON. It answers with its port on a line of standard output, and
    closes everything and exits when its input ends, or when it has had no session for `idle_seconds`."""

    token: str
    listen_on: str
    executable: str
    allow_private_hosts: list[str]
    most_sessions: int
    idle_seconds: float
    records: bool = False
    # The script that records a page. Without it there are only console messages and markers.
    capture_script: str | None = None


class Message(Struct, tag=True):
    pass


# Commands.


class Pin(Struct, frozen=True):
    """Tabs open only this origin, whose host and port are the one private address that the session may reach."""

    origin: str
    is_headed: bool = False
    sandbox_id: str | None = None
    # For a sandbox on another machine, the port on this one's loopback that leads to the origin.
    tunnel_port: int | None = None


class Saved(Message):
    url: str
    storage: dict[str, Any]
    # What a person has typed into password, one-time-code and card fields, and what else is to be hidden.
    secrets: list[str]
    pin: Pin | None = None


class Open(Message):
    """A fresh context with one tab, at the saved address if there is one. Opening it again changes nothing. -> Done"""

    saved: Saved | None = None


class Close(Message):
    """Its watchers' connections end. -> Done"""


class Save(Message):
    """-> Saved"""


class Look(Message):
    """At once, whatever else is going on. -> PageState"""


class Capture(Message):
    """For a person, so nothing is covered. -> Frame"""


class Watch(Message):
    """-> a PageState and the current Frame, then each that differs from the last. One capture serves all watchers and
    stops with the last. A watcher that reads slowly skips to the newest frame. Frames follow the current tab."""


class Act(Message):
    """-> Acted. Acts and gestures take turns, one at a time.

    `checkpoints` are URL patterns (`browser/patterns.py`). If the page matches one that is not cleared, nothing is
    done, unless the action only leaves the page. If the page matches one after the action, that is reported in place of
    a snapshot. `clear` names a pattern that a person has just answered for: it stays cleared while the page matches it.
    """

    action: Action
    # Counts the hand-overs that have ended. A gesture of a lower epoch than an act has had is refused.
    epoch: int
    checkpoints: list[str] = []
    clear: str | None = None


class Steer(Message):
    """-> Done"""

    gesture: Gesture
    epoch: int
    sender: str


class Drain(Message):
    """-> Recorded, with what has happened since the last. After `is_last` nothing more is recorded. `afresh` says that
    events were lost, so the page is to give a new snapshot."""

    is_last: bool = False
    afresh: bool = False


class Hide(Message):
    """From now on these are hidden as what a person types into a password field is. -> Done"""

    values: list[str]


class SignIn(Message):
    """Sends the login form at a path of the pinned app. The fields are CSS selectors. -> SignInResult"""

    url: str
    login: str
    password: str
    login_field: str | None = None
    password_field: str | None = None
    submit_field: str | None = None


class Request(Struct):
    token: str
    session_id: str
    command: Open | Close | Save | Look | Capture | Watch | Act | Steer | Drain | Hide | SignIn


# Replies.


class Done(Message):
    pass


class Tab(Struct, frozen=True):
    id: int
    url: str
    title: str
    current: bool


class Dialog(Struct, frozen=True):
    type: str
    message: str
    default_value: str


class PageState(Message):
    """A popup is a tab. A new one becomes current, and when it closes its opener is again."""

    url: str
    title: str
    width: int
    height: int
    tabs: list[Tab]
    dialog: Dialog | None = None
    # Set while the page waits for files: whether it takes several.
    file_chooser: Literal["one", "many"] | None = None


class Frame(Message):
    """A JPEG of exactly the viewport, whose size in CSS pixels is given."""

    number: int
    data: bytes
    width: int
    height: int


class Acted(Message):
    """`text` is for the model, at most 8,000 characters: the address, the title, the tabs if there are several, any
    dialog, and a fresh snapshot with refs. It never holds the value of a password, one-time-code or card field, nor any
    of `secrets`. `error` says why the action failed, and `text` is given all the same."""

    text: str = ""
    error: str | None = None
    image: bytes | None = None
    checkpoint: str | None = None
    was_done: bool = True
    secrets: list[str] = []
    pdf: bytes | None = None


class Recorded(Message):
    """Events as a recording takes them. `film` has rrweb's, as JSON. `notes` has console messages and markers."""

    film: bytes = b"[]"
    notes: list[dict[str, Any]] = []
    secrets: list[str] = []


class SignInResult(Message):
    """The password field is left empty."""

    status: Literal["signed_in", "failed", "unsupported"]
    message: str


class Refused(Message):
    """gone: there is no such session, or the token is wrong. full: `most_sessions` are open. stale: the epoch is over.
    failed: the message says what, such as a selector that matches nothing or a Chromium that does not start."""

    reason: Reason
    message: str


Reply = Done | Saved | PageState | Frame | Acted | Recorded | SignInResult | Refused

_encode = msgspec.msgpack.Encoder().encode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode


def sendable(text: str) -> str:
    """A page's text may hold half of a surrogate pair, which no message can."""
    return text.encode(errors="replace").decode()


def write_message(writer: asyncio.StreamWriter, message: Request | Reply) -> None:
    body = _encode(message)
    writer.write(len(body).to_bytes(4) + body)


async def read_message(reader: asyncio.StreamReader) -> bytes:
    """Raises `asyncio.IncompleteReadError` at the connection's end."""
    if (length := int.from_bytes(await reader.readexactly(4))) > LARGEST_MESSAGE:
        raise ConnectionError("The message is too large.")
    return await reader.readexactly(length)
