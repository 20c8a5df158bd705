"""What the scripted model does. Each routine yields its tool calls, gets their results, and returns its reply."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Generator
from datetime import date, timedelta
from typing import Any

from pilothouse.app.demo.models import Call
from pilothouse.app.demo.support.spreadsheet import chart_of

Json = dict[str, Any]


class Failed(Exception):
    """A call came back with an error."""


Routine = Generator[Call, Json, str]

OFFERS = ["Chart our sales", "Where is order 1042?", "What is low on stock?", "I need a refund"]
REASONS = ["It arrived damaged", "It is the wrong size", "It never arrived", "The customer changed their mind"]
_ATTACHED = re.compile(r"\[Attached file: (?P<name>.*) \([^()]*\)(?P<note>[^\n]*)\]\n?(?P<content>(?s:.*))")
_ORDER = re.compile(r"(?:order(?: number| no\.?)?:? *#?|#)(\d{1,9})\b|\b(1\d{3})\b", re.IGNORECASE)
_REASON = re.compile(r"(?:\breason:|\bbecause)(.+)", re.IGNORECASE)
_PROGRESS = {"paid": 25, "shipped": 65, "delivered": 100}
_LOW_STOCK = 10


def next_turn(plain: list[Json]) -> Call | str:
    return next_turn_of(_answer, plain)


def next_turn_of(routine: Callable[[list[str]], Routine], plain: list[Json]) -> Call | str:
    """It remembers nothing: the script starts again at each turn, and is given the results that it has had."""
    asked_at = max((at for at, message in enumerate(plain) if message["role"] == "user"), default=0)
    script = routine([part["content"] for part in plain[asked_at]["parts"] if part["type"] == "text"])
    try:
        call = next(script)
        for message in plain[asked_at:]:
            if message["role"] == "tool":
                call = script.send(message["parts"][0]["response"])
    except StopIteration as end:
        return str(end.value)
    return call


def _answer(parts: list[str]) -> Routine:
    files = [found for part in parts if (found := _ATTACHED.match(part))]
    prompt = "\n".join(part for part in parts if not _ATTACHED.match(part))
    order_id = (found := _ORDER.search(prompt)) and int(found[1] or found[2])

    def mentions(words: str) -> bool:
        return bool(re.search(rf"\b({words})", prompt, re.IGNORECASE))

    try:
        if mentions("refund|money back") and not mentions("chart|plot|graph"):
            return (yield from _refund(order_id, prompt)) if order_id else _refund_form()
        if files:
            return (yield from _chart_file(files[0]["name"], files[0]["content"], is_cut=bool(files[0]["note"])))
        if order_id:
            return (yield from _order(order_id))
        if mentions("stock|inventory"):
            return (yield from _stock())
        if mentions("chart|plot|graph|sales|revenue"):
            return (yield from _sales())
    except Failed as failure:
        return f"That did not work. {failure}"
    return _help()


def _call(tool: str, **arguments: Any) -> Generator[Call, Json, Json]:
    result = yield Call(tool, arguments)
    if "error" in result:
        raise Failed(result["error"])
    return result


def _ui(*blocks: Json) -> str:
    return f"\n\n```ui\n{json.dumps(blocks)}\n```"


def _help() -> str:
    return (
        "I am a **scripted model**, so I understand only a few requests. I can chart our sales or a CSV file that you "
        "attach, look up an order by its number, list what is low on stock, and make a refund once you approve it.\n\n"
        "Add a key under Settings → Providers, and a real model takes my place."
    ) + _ui({"type": "choices", "prompt": "Try one", "options": OFFERS})


def _refund_form() -> str:
    fields = [
        {"name": "order_id", "label": "Order number", "type": "number", "placeholder": "Try 1042", "required": True},
        {"name": "reason", "label": "Reason", "type": "select", "options": REASONS, "required": True},
    ]
    form = {"type": "form", "title": "Refund request", "submit": "Request the refund", "fields": fields}
    return "Which order is it, and what went wrong?" + _ui(form)


def _refund(order_id: int, prompt: str) -> Routine:
    order = yield from _call("get_order", id=order_id)
    if order["status"] == "refunded":
        return f"Order {order_id} has been refunded already, so there is nothing more to pay back."
    reason = given[1].strip()[:200] if (given := _REASON.search(prompt)) else "The customer asked for it"
    try:
        refund = yield from _call("refund_order", order_id=order_id, reason=reason)
    except Failed as failure:
        return f"I could not complete the refund of order {order_id}. {failure}"
    body = f"${refund['amount']:,.2f} goes back to the customer. It is refund number {refund['refund_id']}."
    return "Done." + _ui({"type": "callout", "tone": "success", "title": f"Order {order_id} is refunded", "body": body})


def _order(order_id: int) -> Routine:
    order = yield from _call("get_order", id=order_id)
    product = yield from _call("get_product", id=order["product_id"])
    status, footer = order["status"], f"Placed on {order['placed_on']} · ${order['total']:,.2f}"
    body = f"{order['quantity']} of **{product['name']}**"
    blocks: list[Json] = [{"type": "card", "title": f"Order {order_id}", "body": body, "footer": footer}]
    if status in _PROGRESS:
        blocks.append({"type": "progress", "label": status.capitalize(), "value": _PROGRESS[status]})
        blocks.append({"type": "choices", "prompt": "What next?", "options": [f"Refund order {order_id}", OFFERS[0]]})
    return f"Order {order_id} has been {status}." + _ui(*blocks)


def _stock() -> Routine:
    found = yield from _call("find_products", filters={"stock": {"lt": _LOW_STOCK}})
    products = sorted(found["results"], key=lambda product: product["stock"])
    rows = [[each["name"], each["category"], f"${each['price']:,.2f}", each["stock"]] for each in products]
    table = {"type": "table", "columns": ["Product", "Category", "Price", "In stock"], "rows": rows}
    return f"{len(rows)} products have fewer than {_LOW_STOCK} left." + _ui(table)


def _sales() -> Routine:
    orders = (yield from _call("find_orders", limit=100))["results"]
    categories = {each["id"]: each["category"] for each in (yield from _call("find_products"))["results"]}
    last_day = max(date.fromisoformat(order["placed_on"]) for order in orders)
    weeks: dict[date, float] = defaultdict(float)
    shares: dict[str, float] = defaultdict(float)
    kept = [order for order in orders if order["status"] != "refunded"]
    for order in kept:
        weeks_ago = (last_day - date.fromisoformat(order["placed_on"])).days // 7
        weeks[last_day - timedelta(days=7 * weeks_ago + 6)] += order["total"]
        shares[categories[order["product_id"]]] += order["total"]
    if not kept:
        return "Every order has been refunded, so there are no sales to chart."
    revenue = sum(shares.values())
    stats = {"Revenue": f"${revenue:,.0f}", "Orders": len(kept), "Refunded": len(orders) - len(kept)}
    by_week = {f"{start:%b} {start.day}": total for start, total in sorted(weeks.items())}
    blocks = [
        {"type": "stats", "items": [{"label": label, "value": value} for label, value in stats.items()]},
        _chart("area", "week", by_week),
        _chart("pie", "category", shares),
    ]
    yield from _call("render_ui", blocks=blocks)
    best = max(shares, key=shares.__getitem__)
    return f"**{best}** sells most, with {shares[best] / revenue:.0%} of the revenue."


def _chart(kind: str, x: str, totals: dict[str, float]) -> Json:
    data = [{x: label, "revenue": total} for label, total in totals.items()]
    title = f"Revenue by {x}, in dollars"
    return {"type": "chart", "chart": kind, "title": title, "x": x, "series": ["revenue"], "data": data}


def _chart_file(name: str, content: str, is_cut: bool) -> Routine:
    # The last line of a file that was cut short may be half a row.
    if (charted := chart_of(content.rpartition("\n")[0] if is_cut else content)) is None:
        return f"I found no column of numbers in `{name}`. As a scripted model, I can chart only a CSV with headings."
    chart, remark = charted
    yield from _call("render_ui", blocks=[chart])
    return f"That is {'the start of ' if is_cut else ''}`{name}`. {remark}"
