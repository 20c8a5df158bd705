"""The `browser` capability, as a model sees it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec

from pilothouse.browser import protocol
from pilothouse.runs.tools.context import Asked, ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError, Toolset

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

CAPABILITY = "browser"
LONGEST_WAIT_SECONDS = 30

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string", "maxLength": 10_000}
_FLAG: Schema = {"type": "boolean"}
_PIXELS: Schema = {"type": "number", "minimum": -10_000, "maximum": 10_000}
_REF: Schema = {"type": "string", "maxLength": 40, "description": "From the latest snapshot, such as e5"}
_TARGET = {"ref": _REF, "element": _TEXT | {"description": "What it is, in words"}}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": 50}


def _as(kind: type[protocol.Tagged]) -> Callable[[dict[str, Any]], Any]:
    return lambda arguments: msgspec.convert(arguments | {"type": kind.__name__}, kind)


def _tab_action(arguments: dict[str, Any]) -> Any:
    if arguments["action"] == "list":
        return protocol.Snapshot()
    if arguments["action"] == "new":
        return protocol.NewTab(url=arguments.get("url"))
    if "tab" not in arguments:
        raise ToolError("Give the tab's number. The action `list` shows them.")
    return (protocol.SelectTab if arguments["action"] == "select" else protocol.CloseTab)(tab=int(arguments["tab"]))


_FIELD = _object(
    "ref",
    "type",
    "value",
    ref=_REF,
    name=_TEXT,
    value=_TEXT,
    type={"enum": ["textbox", "checkbox", "radio", "combobox", "slider"]},
)
_SECONDS: Schema = {"type": "number", "minimum": 0, "maximum": LONGEST_WAIT_SECONDS}

# Each with its description, its parameters, and the action that its arguments make.
_LOOKING = {
    "browser_snapshot": (
        "Read the current page, with a ref for each element. A long page comes in parts.",
        _object(page={"type": "integer", "minimum": 1, "maximum": 1000}),
        _as(protocol.Snapshot),
    ),
    "browser_take_screenshot": ("See the current page as an image.", _object(), _as(protocol.TakeScreenshot)),
    "browser_wait_for": (
        "Wait until a text shows, or for some seconds.",
        _object(text=_TEXT, seconds=_SECONDS),
        lambda arguments: _as(protocol.Wait)({"seconds": 10 if arguments.get("text") else 1} | arguments),
    ),
}
_MOVING = {
    "browser_navigate": (
        "Open an http or https address, and read the page.",
        _object("url", url=_TEXT),
        _as(protocol.Navigate),
    ),
    "browser_navigate_back": ("Go back a page.", _object(), _as(protocol.GoBack)),
    "browser_hover": ("Move the pointer over an element.", _object("ref", **_TARGET), _as(protocol.Hover)),
    "browser_scroll": (
        "Scroll the page, in pixels.",
        _object("delta_y", delta_y=_PIXELS, delta_x=_PIXELS),
        _as(protocol.Scroll),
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
_CHANGING = {
    "browser_click": ("Click an element.", _object("ref", **_TARGET), _as(protocol.Click)),
    "browser_type": (
        "Replace a field's text. With submit, press Enter after it.",
        _object("ref", "text", **_TARGET, text=_TEXT, submit=_FLAG),
        _as(protocol.Type),
    ),
    "browser_fill_form": (
        'Fill several fields. A checkbox or a radio button takes "true" or "false".',
        _object("fields", fields=_list(_FIELD)),
        _as(protocol.FillForm),
    ),
    "browser_select_option": (
        "Choose in a drop-down list, by label or value.",
        _object("ref", "values", **_TARGET, values=_list(_TEXT)),
        _as(protocol.SelectOption),
    ),
    "browser_press_key": (
        "Press a key, such as Enter or ArrowDown.",
        _object("key", key=_TEXT),
        _as(protocol.PressKey),
    ),
    "browser_handle_dialog": (
        "Accept or dismiss the page's alert, confirm or prompt. `text` answers a prompt.",
        _object("accept", accept=_FLAG, text=_TEXT),
        _as(protocol.AnswerDialog),
    ),
}


def browser_toolset(runs: "Runs") -> Toolset:
    def tool(name: str, description: str, parameters: Schema, action_of: Callable[[dict[str, Any]], Any]) -> Tool:
        async def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
            try:
                action = action_of(arguments)
            except msgspec.ValidationError as error:
                raise ToolError(f"The arguments are not valid: {error}") from None
            return await runs.dispatcher.executions[context.run.id].browsing.act(action, context.call_id)

        return Tool(
            name=name,
            description=description,
            parameters=parameters,
            call=call,
            read_only=name in _LOOKING,
            idempotent=name in _MOVING,
            uses_browser=True,
        )

    async def request_handoff(_: ToolContext, arguments: dict[str, Any]) -> Any:
        raise Asked("checkpoint", arguments["instructions"], None)

    handoff = Tool(
        name="request_handoff",
        description="Give the browser to a person, and wait until they answer. Use it for a sign-in, a code, "
        "a payment or a decision. Never ask for a password in the conversation.",
        parameters=_object("instructions", instructions={"type": "string", "minLength": 1, "maxLength": 4000}),
        call=request_handoff,
        read_only=True,
        uses_browser=True,
    )
    tools = [tool(name, *definition) for name, definition in (_MOVING | _LOOKING | _CHANGING).items()]
    description = "Drives a real browser, which a person can watch, take over and hand back."
    return Toolset(CAPABILITY, "Browser", description, [*tools, handoff])
