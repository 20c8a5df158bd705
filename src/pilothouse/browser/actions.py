"""What an agent or a person can do in a browser. `protocol.Act` and `protocol.Steer` carry these to its host."""

from typing import Literal

from msgspec import Struct

LONGEST_WAIT_SECONDS = 30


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
