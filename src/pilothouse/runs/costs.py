"""What a run's model calls cost."""

from datetime import datetime
from typing import Any

from sqlalchemy import select, update

from pilothouse.core.database import Database
from pilothouse.llm.prices import PriceBook
from pilothouse.runs.models import Run
from pilothouse.traces.price_list import price_book

_RUNS_AT_A_TIME = 500


def cost_of(generation: dict[str, Any], prices: PriceBook, at: float) -> float | None:
    tokens = generation["tokens"]
    rates = prices.quote(generation["model"], generation["provider"], at, tokens["input"]).rates
    if rates is None or not tokens["total"]:
        return None
    return rates.cost(tokens["input"], tokens["output"], tokens["cached"], tokens["cache_write"])


def reprice_runs(database: Database, tenant_id: str) -> None:
    prices, after = price_book(database, tenant_id), ""
    while True:
        with database.read(tenant_id) as session:
            page = select(Run.id, Run.cost, Run.generations).where(Run.id > after).order_by(Run.id)
            rows = session.execute(page.limit(_RUNS_AT_A_TIME)).all()
        if not rows:
            return
        costs = {id: cost for id, before, generations in rows if (cost := _total(generations, prices)) != before}
        with database.write(tenant_id) as session:
            for id, cost in costs.items():
                session.execute(update(Run).where(Run.id == id).values(cost=cost))
        after = rows[-1].id


def _total(generations: list[dict[str, Any]], prices: PriceBook) -> float | None:
    costs = [cost_of(each, prices, datetime.fromisoformat(each["created_at"]).timestamp()) for each in generations]
    return sum(filter(None, costs)) if costs.count(None) < len(costs) else None
