"""Reading and editing prices."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import NotFound
from pilothouse.llm.prices import PriceBook
from pilothouse.traces.feature import Traces
from pilothouse.traces.models import ModelPrice
from pilothouse.traces.price_list import price_book
from pilothouse.traces.repricing import PRICES_CHANGED_JOB, REPRICE_JOB, reprice
from pilothouse.traces.schemas import ModelRate, NewPrice, Price, PriceList

# The newest traces are repriced before the reply, and a job does the rest.
_STEPS_AT_ONCE = 2


def list_prices(traces: Traces, caller: Caller) -> PriceList:
    caller.require_scope("traces:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        rows = session.scalars(select(ModelPrice).order_by(ModelPrice.model))
        prices = [Price.model_validate(row, from_attributes=True) for row in rows]
    book = price_book(traces.platform.database, caller.tenant_id)
    labels = traces.store.labels(caller.tenant_id)
    seen = {(label.name, label.provider or "") for label in labels if label.kind == "model" and label.name}
    return PriceList(prices=prices, models=[_rate(book, model, provider or None) for model, provider in sorted(seen)])


def _rate(book: PriceBook, model: str, provider: str | None) -> ModelRate:
    source, rates = book.quote(model, provider, time.time(), input=0)
    parts = {part: getattr(rates, part, None) for part in ("input", "output", "cached_input", "cache_write")}
    return ModelRate(model=model, provider=provider, source=source, **parts)


def save_price(traces: Traces, caller: Caller, new: NewPrice) -> Price:
    caller.require("manage_settings", new)
    model = new.model.lower()
    with traces.platform.database.write(caller.tenant_id) as session:
        take_turn(session.connection(), f"prices:{caller.tenant_id}")
        row = session.scalar(select(ModelPrice).where(ModelPrice.model == model)) or ModelPrice(model=model)
        row.input, row.output = new.input, new.output
        row.cached_input, row.cache_write = new.cached_input, new.cache_write
        session.add(row)
        _enqueue_repricing(traces, session, model)
    reprice(traces.platform, traces.store, caller.tenant_id, model, _STEPS_AT_ONCE)
    return Price.model_validate(row, from_attributes=True)


def delete_price(traces: Traces, caller: Caller, price_id: int) -> None:
    caller.require("manage_settings")
    with traces.platform.database.write(caller.tenant_id) as session:
        row = session.scalar(select(ModelPrice).where(ModelPrice.id == price_id)) if 0 < price_id < 2**31 else None
        if row is None:
            raise NotFound("There is no such price. GET /api/prices lists them.")
        session.delete(row)
        _enqueue_repricing(traces, session, row.model)
    reprice(traces.platform, traces.store, caller.tenant_id, row.model, _STEPS_AT_ONCE)


def _enqueue_repricing(traces: Traces, session: Session, model: str) -> None:
    traces.platform.jobs.enqueue(session, REPRICE_JOB, model=model)
    traces.platform.jobs.enqueue(session, PRICES_CHANGED_JOB)
