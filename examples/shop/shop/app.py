"""The shop, with a console for development on this machine. Before you deploy one, give it your own `auth`."""

import os
from html import escape

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse import LocalOnly, Pilothouse
from shop.orders import Order, engine
from shop.tools import get_order

console = Pilothouse(auth=LocalOnly())
console.tool(read_only=True)(get_order)
console.add_agent(
    "Shop Assistant",
    model=os.environ.get("SHOP_MODEL", "openai/gpt-6-luna"),
    instructions="Answer customers' questions about their orders. Look an order up before you speak of it.",
    tools=[get_order],
)

app = FastAPI()
app.mount("/pilothouse", console)


@app.get("/", response_class=HTMLResponse)
def list_orders() -> str:
    with Session(engine) as session:
        orders = session.scalars(select(Order).order_by(Order.id)).all()
    items = "".join(
        f"<li>{order.id}: {order.quantity} of {escape(order.product)}, {escape(order.status)}" for order in orders
    )
    return f"<!doctype html><html lang=en><title>Shop</title><h1>Orders</h1><ul>{items}</ul>"
