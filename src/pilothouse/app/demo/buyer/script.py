"""What the scripted model does on the supplier's site. It goes by the latest snapshot, whoever made the page so."""

import re
from typing import Any

from pilothouse.app.demo.buyer.site import PRODUCTS
from pilothouse.app.demo.models import Call

SIGN_IN = "Press Sign in, and sign in to the supplier's site. Any name and password work. Then answer here."
MOST_HANDOFFS = 2
_REF = r"\[ref=(\w+)\]"


def next_turn(url: str, messages: list[dict[str, Any]]) -> Call | str:
    parts = [part | {"role": message["role"]} for message in messages for part in message["parts"]]
    asked_at = max(at for at, part in enumerate(parts) if part["role"] == "user" and not _is_page(part))
    wanted, since = str(parts[asked_at].get("content", "")), parts[asked_at + 1 :]
    results = [part["response"] for part in since if isinstance(part.get("response"), dict)]
    page = next((_text(part) for part in reversed(since) if _is_page(part)), "")
    if results and results[-1].get("declined"):
        return "You declined, so I have placed no order."
    if not page:
        return (
            Call("browser_navigate", {"url": url})
            if not results
            else f"The site did not open. {results[-1].get('error', '')}"
        )
    if placed := re.search(r"Order \d+ is placed[^\n]*", page):
        return placed[0].rstrip('"')
    if _ref(page, 'button "Sign in"'):
        if sum(part.get("name") == "request_handoff" for part in since if part["type"] == "tool_call") >= MOST_HANDOFFS:
            return "Nobody has signed in, so I could not order."
        return Call("request_handoff", {"instructions": SIGN_IN})
    if place := _ref(page, 'button "Place order"'):
        return Call("browser_click", {"ref": place, "element": "Place order"})
    if review := _ref(page, 'button "Review order"'):
        fields = _empty_fields(page, wanted)
        return Call("browser_fill_form", {"fields": fields}) if fields else Call("browser_click", {"ref": review})
    return (
        "I am a **scripted model**, and know only the supplier's order form. This page is another, so I have stopped."
    )


def _text(part: dict[str, Any]) -> str:
    response = part.get("response")
    return str(response.get("text", "") if isinstance(response, dict) else part.get("content", ""))


def _is_page(part: dict[str, Any]) -> bool:
    return part["role"] != "assistant" and "[ref=" in _text(part)


def _ref(page: str, element: str) -> str | None:
    found = re.search(rf"{element}[^\n]*?{_REF}", page)
    return found and found[1]


def _empty_fields(page: str, wanted: str) -> list[dict[str, str]]:
    product = next((name for name in PRODUCTS if name.split()[-1].lower() in wanted.lower()), next(iter(PRODUCTS)))
    quantity = found[0] if (found := re.search(r"\b[1-9]\d{0,2}\b", wanted)) else "12"
    fields = [
        {"ref": empty[1], "name": name, "type": "textbox", "value": value}
        for name, value in {"Quantity": quantity, "Deliver to": "Harbour Road shop"}.items()
        if (empty := re.search(rf'"{name}"[^\n]*?{_REF}(?: \[[^\n]*\])?$', page, re.MULTILINE))
    ]
    if re.search(r'option "Choose…"[^\n]*\[selected\]', page) and (ref := _ref(page, 'combobox "Product"')):
        fields.insert(0, {"ref": ref, "name": "Product", "type": "combobox", "value": product})
    return fields
