"""The browser's tools as a model sees them, in their groups, and the action that each makes."""

import mimetypes
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import msgspec

from pilothouse.browser import actions
from pilothouse.browser.client import BrowserRefused

Group = Literal["testing", "vision", "pdf"]
Schema = dict[str, Any]
# By name: the description, the parameters, and the action that the arguments make.
Definitions = dict[str, tuple[str, Schema, Callable[[dict[str, Any]], Any]]]

_TEXT: Schema = {"type": "string", "maxLength": 10_000}
_FLAG: Schema = {"type": "boolean"}
_PIXELS: Schema = {"type": "number", "minimum": -10_000, "maximum": 10_000}
_REF: Schema = {"type": "string", "maxLength": 40, "description": "From the latest snapshot, such as e5"}
_TARGET = {"ref": _REF, "element": _TEXT | {"description": "What it is, in words"}}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": 50}


def _as(kind: type[actions.Tagged]) -> Callable[[dict[str, Any]], Any]:
    return lambda arguments: msgspec.convert(arguments | {"type": kind.__name__}, kind)


def _tab_action(arguments: dict[str, Any]) -> Any:
    if arguments["action"] == "list":
        return actions.Snapshot()
    if arguments["action"] == "new":
        return actions.NewTab(url=arguments.get("url"))
    if "tab" not in arguments:
        raise BrowserRefused("failed", "Give the tab's number. The action `list` shows them.")
    return (actions.SelectTab if arguments["action"] == "select" else actions.CloseTab)(tab=int(arguments["tab"]))


def _upload(arguments: dict[str, Any]) -> actions.Upload:
    return actions.Upload(
        [
            actions.File(file["name"], mimetypes.guess_type(file["name"])[0] or "text/plain", file["text"].encode())
            for file in arguments["files"]
        ]
    )


_FIELD = _object(
    "ref",
    "type",
    "value",
    ref=_REF,
    name=_TEXT,
    value=_TEXT,
    type={"enum": ["textbox", "checkbox", "radio", "combobox", "slider"]},
)
_SECONDS: Schema = {"type": "number", "minimum": 0, "maximum": actions.LONGEST_WAIT_SECONDS}
_POINT = {"x": _PIXELS, "y": _PIXELS}
_FILE = _object("name", "text", name={"type": "string", "pattern": r"^[^/\\]{1,255}$"}, text=_TEXT)

_LOOKING: Definitions = {
    "browser_snapshot": (
        "Read the current page, with a ref for each element. A long page comes in parts.",
        _object(page={"type": "integer", "minimum": 1, "maximum": 1000}),
        _as(actions.Snapshot),
    ),
    "browser_take_screenshot": ("See the current page as an image.", _object(), _as(actions.TakeScreenshot)),
    "browser_wait_for": (
        "Wait until a text shows, or for some seconds.",
        _object(text=_TEXT, seconds=_SECONDS),
        lambda arguments: _as(actions.Wait)({"seconds": 10 if arguments.get("text") else 1} | arguments),
    ),
}
_MOVING: Definitions = {
    "browser_navigate": (
        "Open an http or https address, and read the page.",
        _object("url", url=_TEXT),
        _as(actions.Navigate),
    ),
    "browser_navigate_back": ("Go back a page.", _object(), _as(actions.GoBack)),
    "browser_hover": ("Move the pointer over an element.", _object("ref", **_TARGET), _as(actions.Hover)),
    "browser_scroll": (
        "Scroll the page, in pixels.",
        _object("delta_y", delta_y=_PIXELS, delta_x=_PIXELS),
        _as(actions.Scroll),
    ),
    "browser_tabs": (
        "List, open, select or close tabs. A popup is a tab.",
        _object(
            "action",
            action={"enum": ["list", "new", "select", "close"]},
            tab={"type": "integer", "minimum": 0, "maximum": 10**6},
            url=_TEXT,
        ),
        _tab_action,
    ),
}
_CHANGING: Definitions = {
    "browser_click": ("Click an element.", _object("ref", **_TARGET), _as(actions.Click)),
    "browser_type": (
        "Replace a field's text. With submit, press Enter after it.",
        _object("ref", "text", **_TARGET, text=_TEXT, submit=_FLAG),
        _as(actions.Type),
    ),
    "browser_fill_form": (
        'Fill several fields. A checkbox or a radio button takes "true" or "false".',
        _object("fields", fields=_list(_FIELD)),
        _as(actions.FillForm),
    ),
    "browser_select_option": (
        "Choose in a drop-down list, by label or value.",
        _object("ref", "values", **_TARGET, values=_list(_TEXT)),
        _as(actions.SelectOption),
    ),
    "browser_press_key": (
        "Press a key, such as Enter or ArrowDown.",
        _object("key", key=_TEXT),
        _as(actions.PressKey),
    ),
    "browser_handle_dialog": (
        "Accept or dismiss the page's alert, confirm or prompt. `text` answers a prompt.",
        _object("accept", accept=_FLAG, text=_TEXT),
        _as(actions.AnswerDialog),
    ),
}
_READING_APP: Definitions = {
    "browser_find": (
        "Find the lines of the page's snapshot that hold a text, with their refs.",
        _object("text", text=_TEXT),
        _as(actions.Find),
    ),
    "browser_console_messages": (
        "List what pages have logged, at this level or above.",
        _object(level={"enum": ["error", "warning", "info"]}),
        _as(actions.ListMessages),
    ),
    "browser_network_requests": ("List the latest requests, with their status.", _object(), _as(actions.ListRequests)),
}
_CHANGING_APP: Definitions = {
    "browser_drag": (
        "Drag one element onto another.",
        _object("start_ref", "end_ref", start_ref=_REF, end_ref=_REF),
        _as(actions.Drag),
    ),
    "browser_file_upload": (
        "Give text files to the file chooser that a click has opened. No files dismisses it.",
        _object("files", files={"type": "array", "items": _FILE, "maxItems": 10}),
        _upload,
    ),
}
_TESTING: Definitions = {
    "browser_verify_element_visible": (
        "Check that an element with this role and name shows.",
        _object("role", "accessibleName", role={"type": "string", "pattern": "^[a-z]{1,40}$"}, accessibleName=_TEXT),
        _as(actions.VerifyElement),
    ),
    "browser_verify_text_visible": ("Check that a text shows.", _object("text", text=_TEXT), _as(actions.VerifyText)),
    "browser_verify_list_visible": (
        "Check that a list shows each of these texts.",
        _object("ref", "items", **_TARGET, items=_list(_TEXT)),
        _as(actions.VerifyList),
    ),
    "browser_verify_value": (
        'Check a field\'s value. A checkbox or a radio button has "true" or "false".',
        _object("ref", "value", **_TARGET, value=_TEXT),
        _as(actions.VerifyValue),
    ),
    "browser_generate_locator": (
        "Give the Playwright locator of an element, for a test.",
        _object("ref", **_TARGET),
        _as(actions.NameLocator),
    ),
}
_VISION: Definitions = {
    "browser_mouse_move_xy": (
        "Move the pointer to a point of the screenshot.",
        _object("x", "y", **_POINT),
        lambda given: actions.Mouse(given["x"], given["y"]),
    ),
    "browser_mouse_click_xy": (
        "Click at a point of the screenshot.",
        _object("x", "y", **_POINT, button={"enum": ["left", "middle", "right"]}),
        lambda given: actions.Mouse(given["x"], given["y"], given.get("button", "left")),
    ),
    "browser_mouse_drag_xy": (
        "Drag from one point of the screenshot to another.",
        _object("startX", "startY", "endX", "endY", startX=_PIXELS, startY=_PIXELS, endX=_PIXELS, endY=_PIXELS),
        lambda given: actions.Mouse(given["startX"], given["startY"], "left", (given["endX"], given["endY"])),
    ),
}
_PDF: Definitions = {"browser_pdf_save": ("Print the current page as a PDF.", _object(), _as(actions.PrintPdf))}


class BrowserTool(NamedTuple):
    description: str
    parameters: Schema
    make_action: Callable[[dict[str, Any]], Any]
    read_only: bool
    idempotent: bool

    def action(self, arguments: dict[str, Any]) -> Any:
        """Of arguments that have met `parameters`."""
        try:
            return self.make_action(arguments)
        except msgspec.ValidationError as error:
            raise BrowserRefused("failed", f"The arguments are not valid: {error}") from None


_READ_ONLY = _LOOKING | _READING_APP | _TESTING | _PDF
TOOLS = {
    name: BrowserTool(*definition, read_only=name in _READ_ONLY, idempotent=name in _MOVING)
    for name, definition in (_MOVING | _READ_ONLY | _CHANGING | _CHANGING_APP | _VISION).items()
}
# Of the `browser` capability.
BASIC_TOOLS = [*_MOVING, *_LOOKING, *_CHANGING]
_GROUPS: dict[str, Definitions] = {"testing": _TESTING, "vision": _VISION, "pdf": _PDF}


def app_tools(groups: Iterable[str]) -> list[str]:
    """Of a browser that is pinned to an app."""
    return [*BASIC_TOOLS, *_READING_APP, *_CHANGING_APP, *(name for group in groups for name in _GROUPS[group])]
