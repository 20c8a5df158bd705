"""What a server says to a browser host, and what it hears.

A connection carries one `Request`. The answer is one reply, or for `Watch` a stream of them. Each message is
MessagePack behind four bytes of length.
"""

import asyncio
from typing import Any, Literal

import msgspec
from msgspec import Struct

VIEWPORT = (1280, 720)
LARGEST_MESSAGE = 64 * 1024 * 1024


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


class Tagged(Struct, tag=True):
    pass


# What an agent does. A `ref` is from the latest snapshot.


class Navigate(Tagged):
    url: str


class Snapshot(Tagged):
    """`page` counts from 1, for a snapshot that is longer than one reply may be."""

    page: int = 1


class Click(Tagged):
    ref: str


class Hover(Tagged):
    ref: str


class Type(Tagged):
    ref: str
    text: str
    submit: bool = False


class FormField(Struct, frozen=True):
    ref: str
    type: Literal["textbox", "checkbox", "radio", "combobox", "slider"]
    value: str


class FillForm(Tagged):
    fields: list[FormField]


class SelectOption(Tagged):
    ref: str
    values: list[str]


class PressKey(Tagged):
    key: str


class Wait(Tagged):
    """For the text to show, or with no text for the whole time."""

    seconds: float
    text: str | None = None


class TakeScreenshot(Tagged):
    """With password, one-time-code and card fields covered."""


class PrintPdf(Tagged):
    """With the same fields covered."""


class Drag(Tagged):
    start_ref: str
    end_ref: str


class Mouse(Tagged):
    """Moves to a point of the viewport. With a button it presses there, and lets go there or at `to`."""

    x: float
    y: float
    button: Literal["left", "middle", "right"] | None = None
    to: tuple[float, float] | None = None


# What an agent asks of the page. The answer comes in place of a snapshot, and a check that fails is an error.


class Find(Tagged):
    text: str


class ListMessages(Tagged):
    level: Literal["error", "warning", "info"] = "info"


class ListRequests(Tagged):
    pass


class VerifyElement(Tagged, rename="camel"):
    role: str
    accessible_name: str


class VerifyText(Tagged):
    text: str


class VerifyList(Tagged):
    ref: str
    items: list[str]


class VerifyValue(Tagged):
    ref: str
    value: str


class NameLocator(Tagged):
    ref: str


# What an agent or a person does.


class GoBack(Tagged):
    pass


class Reload(Tagged):
    pass


class Scroll(Tagged):
    delta_y: float
    delta_x: float = 0


class NewTab(Tagged):
    url: str | None = None


class SelectTab(Tagged):
    tab: int


class CloseTab(Tagged):
    tab: int


class AnswerDialog(Tagged):
    accept: bool
    text: str | None = None


class File(Struct, frozen=True):
    name: str
    content_type: str
    data: bytes


class Upload(Tagged):
    """To the file input that the selector names, or else to the chooser that is open. No files dismisses that."""

    files: list[File]
    selector: str | None = None


# What a person does. Points are in CSS pixels of the viewport, and selectors are CSS.


class ClickAt(Tagged):
    selector: str | None = None
    x: float = 0
    y: float = 0


class TypeText(Tagged):
    """With a selector it replaces that field's value. Without, it goes where the focus is."""

    text: str
    selector: str | None = None


class ChooseOption(Tagged):
    selector: str
    values: list[str]


class InputEvent(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """`pointer` has `action` move, down or up, `x`, `y`, `button` and `click_count`. `wheel` has a point and deltas.
    `key` has `action` down or up, `key` and `code` as in the DOM; a printable key types itself. `text` and `paste` have
    `text`, and a paste also fires the page's paste event. Modifiers are bits: Alt 1, Control 2, Meta 4, Shift 8."""

    type: Literal["pointer", "wheel", "key", "text", "paste"]
    action: Literal["move", "down", "up"] | None = None
    x: float = 0
    y: float = 0
    button: Literal["left", "middle", "right"] = "left"
    click_count: int = 1
    delta_x: float = 0
    delta_y: float = 0
    key: str = ""
    code: str = ""
    text: str = ""
    modifiers: int = 0


class Input(Tagged):
    """A sender's batches apply in the order of `seq`, which rises by one, from any start. One that is early waits a
    moment for those before it, and one whose number has passed is ignored. Of moves in a row only the last need apply,
    unless a button is down. Each 2**20 numbers are a series with an order of its own."""

    seq: int
    events: list[InputEvent]


Inspection = Find | ListMessages | ListRequests | VerifyElement | VerifyText | VerifyList | VerifyValue | NameLocator
Action = (
    Navigate | Snapshot | Click | Hover | Type | FillForm | SelectOption | PressKey | Wait | TakeScreenshot
    | GoBack | Scroll | NewTab | SelectTab | CloseTab | AnswerDialog | PrintPdf | Drag | Mouse | Upload | Inspection
)  # fmt: skip
Gesture = (
    ClickAt | TypeText | PressKey | Scroll | ChooseOption | Upload | Input
    | GoBack | Reload | SelectTab | CloseTab | AnswerDialog
)  # fmt: skip


# Commands.


class Pin(Struct, frozen=True):
    """Tabs open only this origin, whose host and port are the one private address that the session may reach."""

    origin: str
    is_headed: bool = False
    sandbox_id: str | None = None
    # For a sandbox on another machine, the port on this one's loopback that leads to the origin.
    tunnel_port: int | None = None


class Saved(Tagged):
    url: str
    storage: dict[str, Any]
    # What a person has typed into password, one-time-code and card fields, and what else is to be hidden.
    secrets: list[str]
    pin: Pin | None = None


class Open(Tagged):
    """A fresh context with one tab, at the saved address if there is one. Opening it again changes nothing. -> Done"""

    saved: Saved | None = None


class Close(Tagged):
    """Its watchers' connections end. -> Done"""


class Save(Tagged):
    """-> Saved"""


class Look(Tagged):
    """At once, whatever else is going on. -> PageState"""


class Capture(Tagged):
    """For a person, so nothing is covered. -> Frame"""


class Watch(Tagged):
    """-> a PageState and the current Frame, then each that differs from the last. One capture serves all watchers and
    stops with the last. A watcher that reads slowly skips to the newest frame. Frames follow the current tab."""


class Act(Tagged):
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


class Steer(Tagged):
    """-> Done"""

    gesture: Gesture
    epoch: int
    sender: str


class Drain(Tagged):
    """-> Recorded, with what has happened since the last. After `is_last` nothing more is recorded. `afresh` says that
    events were lost, so the page is to give a new snapshot."""

    is_last: bool = False
    afresh: bool = False


class Hide(Tagged):
    """From now on these are hidden as what a person types into a password field is. -> Done"""

    values: list[str]


class SignIn(Tagged):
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


class Done(Tagged):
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


class PageState(Tagged):
    """A popup is a tab. A new one becomes current, and when it closes its opener is again."""

    url: str
    title: str
    width: int
    height: int
    tabs: list[Tab]
    dialog: Dialog | None = None
    # Set while the page waits for files: whether it takes several.
    file_chooser: Literal["one", "many"] | None = None


class Frame(Tagged):
    """A JPEG of exactly the viewport, whose size in CSS pixels is given."""

    number: int
    data: bytes
    width: int
    height: int


class Acted(Tagged):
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


class Recorded(Tagged):
    """Events as a recording takes them. `film` has rrweb's, as JSON. `notes` has console messages and markers."""

    film: bytes = b"[]"
    notes: list[dict[str, Any]] = []
    secrets: list[str] = []


class SignInResult(Tagged):
    """The password field is left empty."""

    status: Literal["signed_in", "failed", "unsupported"]
    message: str


class Refused(Tagged):
    """gone: there is no such session, or the token is wrong. full: `most_sessions` are open. stale: the epoch is over.
    failed: the message says what, such as a selector that matches nothing or a Chromium that does not start."""

    reason: Literal["gone", "full", "stale", "failed"]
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
