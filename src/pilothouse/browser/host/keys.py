"""Names of keys, and what Chromium needs to know of each."""

import sys
from typing import Any, NamedTuple

from pilothouse.browser.host.errors import Refusal

ALT, CONTROL, META, SHIFT = 1, 2, 4, 8
IS_MAC = sys.platform == "darwin"
SHORTCUT = META if IS_MAC else CONTROL

_MODIFIERS = {
    "alt": ALT, "option": ALT, "control": CONTROL, "ctrl": CONTROL, "meta": META, "cmd": META, "command": META,
    "shift": SHIFT, "controlormeta": SHORTCUT,
}  # fmt: skip
_NAMED = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19, "CapsLock": 20,
    "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38,
    "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46, "Meta": 91, "ContextMenu": 93,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}  # fmt: skip
# A US keyboard: each key's code, what it types without and with Shift, and its number.
_PRINTABLE = [
    ("Space", "  ", 32), ("Semicolon", ";:", 186), ("Equal", "=+", 187), ("Comma", ",<", 188), ("Minus", "-_", 189),
    ("Period", ".>", 190), ("Slash", "/?", 191), ("Backquote", "`~", 192), ("BracketLeft", "[{", 219),
    ("Backslash", "\\|", 220), ("BracketRight", "]}", 221), ("Quote", "'\"", 222),
    *((f"Digit{digit}", f"{digit}{shifted}", 48 + digit) for digit, shifted in enumerate(")!@#$%^&*(")),
    *((f"Key{chr(number)}", chr(number).lower() + chr(number), number) for number in range(65, 91)),
]  # fmt: skip
_BY_CHARACTER = {character: (code, number) for code, typed, number in _PRINTABLE for character in typed}
_NUMBER_BY_CODE = {code: number for code, _, number in _PRINTABLE}
_SHIFTED = {typed[0]: typed[1] for _, typed, _ in _PRINTABLE}
_SPELLINGS = (
    {name.lower(): name for name in _NAMED}
    | {code.lower(): typed[0] for code, typed, _ in _PRINTABLE}
    | {"esc": "Escape", "return": "Enter"}
)
# How a Mac moves through text, as other systems do it.
_FROM_MAC = {
    (META, "ArrowLeft"): (0, "Home"), (META, "ArrowRight"): (0, "End"),
    (META, "ArrowUp"): (CONTROL, "Home"), (META, "ArrowDown"): (CONTROL, "End"),
    (META, "Backspace"): (CONTROL | SHIFT, "Backspace"),
    **{(ALT, key): (CONTROL, key) for key in ("ArrowLeft", "ArrowRight", "Backspace", "Delete")},
}  # fmt: skip
_COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "y": "redo"}


class Key(NamedTuple):
    key: str
    code: str
    modifiers: int

    @classmethod
    def parse(cls, chord: str) -> "Key":
        """Such as `Enter`, `Space` or `ControlOrMeta+A`."""
        *held, name = [*chord[:-1].split("+")[:-1], "+"] if chord.endswith("+") else chord.split("+")
        key = name if len(name) == 1 else _SPELLINGS.get(name.lower())
        if key is None or not all(each.lower() in _MODIFIERS for each in held):
            raise Refusal("That is not a key. Use a name such as Enter, ArrowDown, Space or ControlOrMeta+A.")
        modifiers = sum({_MODIFIERS[each.lower()] for each in held})
        if modifiers and len(key) == 1:
            key = _SHIFTED.get(key, key) if modifiers & SHIFT else key.lower()
        return cls(key, "", modifiers)

    def for_this_system(self) -> "Key":
        shift, others = self.modifiers & SHIFT, self.modifiers & ~SHIFT
        if not IS_MAC and (same := _FROM_MAC.get((others, self.key))):
            return Key(same[1], "", same[0] | shift)
        if others in (CONTROL, META):
            return self._replace(modifiers=SHORTCUT | shift)
        return self

    @property
    def number(self) -> int:
        """On a layout with other letters, shortcuts go by the key's place."""
        if self.key in _BY_CHARACTER:
            return _BY_CHARACTER[self.key][1]
        return _NAMED.get(self.key) or _NUMBER_BY_CODE.get(self.code, 0)

    @property
    def command(self) -> str | None:
        if self.modifiers & ~SHIFT != SHORTCUT or len(self.key) != 1:
            return None
        command = _COMMANDS.get(chr(self.number).lower())
        return {"undo": "redo", "paste": "paste"}.get(command or "") if self.modifiers & SHIFT else command

    @property
    def text(self) -> str:
        others = self.modifiers & ~SHIFT
        # AltGr comes as Control with Alt, and a Mac's Option as Alt.
        is_third_level = others in (ALT, CONTROL | ALT) and not (self.key.isascii() and self.key.isalnum())
        if len(self.key) == 1 and (not others or is_third_level):
            return self.key
        return "\r" if self.key == "Enter" and not others else ""

    def event(self, *, is_down: bool) -> dict[str, Any]:
        code = self.code or _BY_CHARACTER.get(self.key, (self.key if self.key in _NAMED else "", 0))[0]
        modifiers = self.modifiers & SHIFT if self.text else self.modifiers
        event = {"key": self.key, "code": code, "windowsVirtualKeyCode": self.number, "modifiers": modifiers}
        if not is_down:
            return event | {"type": "keyUp"}
        commands = [self.command] if self.command and self.command != "paste" else []
        return event | {"type": "keyDown" if self.text else "rawKeyDown", "text": self.text, "commands": commands}
