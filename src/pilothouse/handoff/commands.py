"""What each tool takes, and what of that may be written down."""

from base64 import b64decode
from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from pilothouse.browser import actions
from pilothouse.core.errors import TooLarge
from pilothouse.core.text import Text
from pilothouse.handoff.errors import invalid_arguments, invalid_fields

LARGEST_UPLOAD = 20 * 1024 * 1024

Selector = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Typed = Annotated[str, StringConstraints(max_length=100_000)]
Said = Annotated[Text, Field(max_length=10_000)]
Short = Annotated[str, StringConstraints(max_length=64)]
Pixels = Annotated[float, Field(ge=-10_000, le=10_000)]
Position = Annotated[float, Field(ge=0, le=10_000)]
Key = Literal[
    "Enter", "Tab", "Shift+Tab", "Escape", "Backspace", "Delete", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight",
    "Home", "End", "PageUp", "PageDown", "Space", "ControlOrMeta+A",
]  # fmt: skip


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    # A field stays out of the audit trail unless it is named here.
    audited: ClassVar[tuple[str, ...]] = ()

    def details(self) -> dict[str, Any]:
        return self.model_dump(include=set(self.audited), exclude_none=True)

    @classmethod
    def read(cls, given: Any) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid_fields(error) from None

    @classmethod
    def read_json(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            raise invalid_fields(error) from None


class Command(Arguments):
    tool: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class FramePoll(Arguments):
    after: int | None = None


class Status(Arguments):
    pass


class Screenshot(Arguments):
    pass


class Interrupt(Arguments):
    pass


class Resume(Arguments):
    guidance: Said | None = None


class HumanInput(Arguments):
    checkpoint_id: Short
    response: Annotated[Said, Field(pattern=r"\S")]


class Gesture(Arguments):
    """It changes the page, so it needs a pause. Its fields are those of the host's command."""

    command: ClassVar[type[actions.Gesture]]

    def for_host(self) -> actions.Gesture:
        return msgspec.convert(self.model_dump(exclude_none=True), self.command)


class Click(Gesture):
    command = actions.ClickAt
    audited = ("selector", "x", "y")

    selector: Selector | None = None
    x: Position | None = None
    y: Position | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if set(self.details()) not in ({"selector"}, {"x", "y"}):
            raise ValueError("Give either a selector, or x and y")
        return self


class Type(Gesture):
    command = actions.TypeText
    audited = ("selector",)

    text: Typed
    selector: Selector | None = None


class PressKey(Gesture):
    command = actions.PressKey
    audited = ("key",)

    key: Key


class Scroll(Gesture):
    command = actions.Scroll
    audited = ("delta_y", "delta_x")

    delta_y: Pixels
    delta_x: Pixels | None = None


class Pointer(Arguments):
    type: Literal["pointer"]
    action: Literal["move", "down", "up"]
    # A drag may leave the viewport.
    x: Pixels
    y: Pixels
    button: Literal["left", "middle", "right"] = "left"
    click_count: int = Field(1, ge=0, le=100)
    modifiers: int = Field(0, ge=0, le=15)


class Wheel(Arguments):
    type: Literal["wheel"]
    x: Pixels
    y: Pixels
    delta_x: Pixels = 0
    delta_y: Pixels = 0
    modifiers: int = Field(0, ge=0, le=15)


class Keystroke(Arguments):
    type: Literal["key"]
    action: Literal["down", "up"]
    key: Annotated[Short, Field(min_length=1)]
    code: Short = ""
    modifiers: int = Field(0, ge=0, le=15)


class Insertion(Arguments):
    type: Literal["text", "paste"]
    text: Typed


class Input(Gesture):
    command = actions.Input

    seq: int = Field(ge=0, le=2**53)
    events: list[Annotated[Pointer | Wheel | Keystroke | Insertion, Field(discriminator="type")]] = Field(
        max_length=500
    )

    def details(self) -> dict[str, Any]:
        return {"events": sorted({event.type for event in self.events})}


class SelectTab(Gesture):
    audited = ("tab",)
    command: ClassVar[type[actions.Gesture]] = actions.SelectTab

    tab: int = Field(ge=0, le=10**6)


class CloseTab(SelectTab):
    command = actions.CloseTab


class AnswerDialog(Gesture):
    command = actions.AnswerDialog
    audited = ("accept",)

    accept: bool
    text: Typed | None = None


class SelectOption(Gesture):
    command = actions.ChooseOption
    audited = ("selector",)

    selector: Selector
    values: list[Annotated[str, StringConstraints(max_length=1000)]] = Field(max_length=100)


class File(Arguments):
    name: str = Field(max_length=255, pattern=r"^[^/\\\x00-\x1f]*[^/\\\x00-\x1f.][^/\\\x00-\x1f]*$")
    content_type: str = Field("application/octet-stream", max_length=255, pattern=r"^[ -~]*$")
    data: str


class Upload(Gesture):
    command = actions.Upload

    files: list[File] = Field(max_length=10)
    selector: Selector | None = None

    def details(self) -> dict[str, Any]:
        return {"files": len(self.files)}

    def for_host(self) -> actions.Gesture:
        try:
            files = [
                actions.File(file.name, file.content_type, b64decode(file.data, validate=True)) for file in self.files
            ]
        except ValueError:
            raise invalid_arguments("Give each file's data in Base64.") from None
        if sum(len(file.data) for file in files) > LARGEST_UPLOAD:
            raise TooLarge(f"The files are over the limit of {LARGEST_UPLOAD >> 20} MB in all.")
        return actions.Upload(files, self.selector)


class GoBack(Gesture):
    command = actions.GoBack


class Reload(Gesture):
    command = actions.Reload


ARGUMENTS: dict[str, type[Arguments]] = {
    "status": Status,
    "screenshot": Screenshot,
    "click": Click,
    "type": Type,
    "press_key": PressKey,
    "scroll": Scroll,
    "interrupt": Interrupt,
    "resume": Resume,
    "human_input": HumanInput,
    "input": Input,
    "select_tab": SelectTab,
    "close_tab": CloseTab,
    "answer_dialog": AnswerDialog,
    "select_option": SelectOption,
    "upload": Upload,
    "go_back": GoBack,
    "reload": Reload,
}
