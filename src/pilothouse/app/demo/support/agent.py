"""Declares the agent through the same methods that a host app would use."""

import time
from functools import lru_cache
from typing import Any

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import configured_providers, resolve_endpoint
from pilothouse.app.console import Pilothouse
from pilothouse.app.demo.support import shop
from pilothouse.llm.endpoints import BUILT_IN, Endpoint
from pilothouse.llm.failures import ModelFailure
from pilothouse.traces.prices import save_price
from pilothouse.traces.schemas import NewPrice

DESCRIPTION = (
    "Looks up orders, charts sales and refunds with your approval. "
    "It runs on a scripted model until you add a key under Settings → Providers."
)
INSTRUCTIONS = """\
You help the staff of an outdoor gear shop. Prices are in dollars. Look orders and products up, and never guess.
Show figures and attached tables as charts, with render_ui.
To refund, you need the order's number and a reason: show a form for what is missing. Then call refund_order. \
A person approves each call, so do not ask first."""
SCRIPTED_NAME = "scripted-demo-model"
_LISTING_SECONDS = 30


def add_support_agent(console: Pilothouse) -> None:
    engine = shop.open_shop(console.platform.settings.data_dir / "shop.db")
    save_price(console.traces, console.platform.own_caller(), NewPrice(model=SCRIPTED_NAME, input=0, output=0))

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
        model=lambda tenant_id: _model(console.platform, tenant_id),
        description=DESCRIPTION,
        instructions=INSTRUCTIONS,
        tools=[refund_order, *lookups, "ui", "code"],
    )


def _model(platform: Platform, tenant_id: str) -> Any:
    """A model of the first provider that is set up, else the scripted one."""
    for provider in configured_providers(platform, tenant_id):
        endpoint = resolve_endpoint(platform, tenant_id, None, provider)
        if name := _model_at(endpoint, int(time.time()) // _LISTING_SECONDS):
            return provider, name
    from pilothouse.app.demo.support.scripted import ScriptedModel

    return ScriptedModel(SCRIPTED_NAME)


@lru_cache(maxsize=16)
def _model_at(endpoint: Endpoint, _period: int) -> str | None:
    suggested = BUILT_IN[endpoint.provider].models if endpoint.provider in BUILT_IN else ()
    if endpoint.is_providers_own:
        return suggested[0]
    from pilothouse.llm.listing import ModelLister

    try:
        served = [name for name in ModelLister(endpoint).names() if "embed" not in name]
    except ModelFailure:
        # Its runs then fail with advice, which says more than staying on the script would.
        return next(iter(suggested), None)
    return next((name for name in (*suggested, *served) if name in served), None)
