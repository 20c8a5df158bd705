"""Declares the agent through the same methods that a host app would use."""

from typing import Any

from pilothouse.app.console import Pilothouse
from pilothouse.app.demo.models import model_for_demo, price_scripted_models
from pilothouse.app.demo.support import shop
from pilothouse.app.demo.support.script import next_turn

DESCRIPTION = (
    "Looks up orders, charts sales and refunds with your approval. "
    "It runs on a scripted model until you add a key under Settings → Providers."
)
INSTRUCTIONS = """\
You help the staff of an outdoor gear shop. Prices are in dollars. Look orders and products up, and never guess.
Show figures and attached tables as charts, with render_ui.
To refund, you need the order's number and a reason: show a form for what is missing. Then call refund_order. \
A person approves each call, so do not ask first."""


def add_support_agent(console: Pilothouse) -> None:
    engine = shop.open_shop(console.platform.settings.data_dir / "shop.db")
    price_scripted_models(console.traces)

    @console.tool(approval=True)
    def refund_order(order_id: int, reason: str) -> dict[str, Any]:
        """Refund an order in full."""
        return shop.refund(engine, order_id, reason)

    lookups = []
    for model in (shop.Order, shop.Product, shop.Refund):
        columns = model.__table__.columns.keys()
        lookups += console.add_schema_tools(model, filterable=columns, returns=columns, engine=engine)
    console.add_agent(
        "Shop Support",
        model=lambda tenant_id: model_for_demo(console.platform, next_turn, 0.15, tenant_id),
        description=DESCRIPTION,
        instructions=INSTRUCTIONS,
        tools=[refund_order, *lookups, "ui", "code"],
    )
