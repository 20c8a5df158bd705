"""The model that a demo agent runs on."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import configured_providers, resolve_endpoint
from pilothouse.llm.endpoints import BUILT_IN, Endpoint
from pilothouse.llm.failures import ModelFailure
from pilothouse.traces.feature import Traces
from pilothouse.traces.price_list import price_book
from pilothouse.traces.prices import save_price
from pilothouse.traces.schemas import NewPrice

SCRIPTED_NAME, HASTY_NAME = "scripted-demo-model", "scripted-hasty-model"
# Made up, as the traffic is, so that runs and evaluations have costs to show and to compare.
_PRICES = [NewPrice(model=SCRIPTED_NAME, input=3, output=15), NewPrice(model=HASTY_NAME, input=1, output=5)]
_LISTING_SECONDS = 30


class Call(NamedTuple):
    tool: str
    arguments: dict[str, Any]


# From the messages so far to the next turn: a call, or the reply.
Script = Callable[[list[dict[str, Any]]], Call | str]


def price_scripted_models(traces: Traces) -> None:
    """A price that the user has changed stays."""
    caller = traces.platform.own_caller()
    saved = price_book(traces.platform.database, caller.tenant_id)
    for price in _PRICES:
        if not saved.own(price.model):
            save_price(traces, caller, price)


def model_for_demo(platform: Platform, script: Script, thinking_seconds: float, tenant_id: str) -> Any:
    """A model of the first provider that is set up, else the scripted one."""
    for provider in configured_providers(platform, tenant_id):
        endpoint = resolve_endpoint(platform, tenant_id, None, provider)
        if name := _model_at(endpoint, int(time.time()) // _LISTING_SECONDS):
            return provider, name
    from pilothouse.app.demo.scripted import ScriptedModel

    return ScriptedModel(SCRIPTED_NAME, script, thinking_seconds)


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
