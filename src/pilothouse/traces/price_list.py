"""A tenant's own prices, as ingest needs them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.core.database import Database
from pilothouse.llm.prices import PriceBook, Rates
from pilothouse.traces.models import ModelPrice

_RATES = select(ModelPrice.model, ModelPrice.input, ModelPrice.output, ModelPrice.cached_input, ModelPrice.cache_write)


def price_book(database: Database, tenant_id: str) -> PriceBook:
    with database.read(tenant_id) as session:
        return PriceBook(own_prices(session))


def own_prices(session: Session) -> dict[str, Rates]:
    return {row[0]: Rates.of(*row[1:]) for row in session.execute(_RATES)}
