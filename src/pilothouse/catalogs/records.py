"""What every operation on a catalog starts with, and its document to and from its rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import flag_modified

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.catalogs.models import CatalogScenario, Part, StoredCatalog, StoredProduct, StoredSet
from pilothouse.catalogs.targets import Roster
from pilothouse.core.database import new_id
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.records import require_saving
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.suites.catalog import Catalog, Product, ScenarioSet

Row = TypeVar("Row", bound=Part)
Keyed = TypeVar("Keyed", Product, ScenarioSet, Scenario)


def require_changing(platform: Platform, caller: Caller, catalog_id: str | None = None) -> None:
    """The host's hook is asked before the write begins, as it may be slow."""
    caller.require_scope("evals:write")
    with platform.database.read(caller.tenant_id) as session:
        subject = session.scalar(select(StoredCatalog).filter_by(id=storable(catalog_id))) if catalog_id else None
    require_saving(caller, subject)


def find_catalog(session: Session, catalog_id: str) -> StoredCatalog:
    catalog = session.scalar(select(StoredCatalog).filter_by(id=storable(catalog_id)))
    if catalog is None:
        raise NotFound("There is no such catalog.")
    return catalog


def catalog_by_key(session: Session, key: str) -> StoredCatalog | None:
    return session.scalar(select(StoredCatalog).filter_by(key=key))


def find_set(session: Session, catalog_id: str, set_id: str) -> tuple[StoredCatalog, StoredProduct, StoredSet]:
    catalog = find_catalog(session, catalog_id)
    own = select(StoredProduct, StoredSet).join(StoredSet).where(StoredProduct.parent_id == catalog.id)
    found = session.execute(own.where(StoredSet.id == storable(set_id))).first()
    if found is None:
        raise NotFound("This catalog has no such set.")
    return catalog, found[0], found[1]


@contextmanager
def locked_catalogs(platform: Platform, tenant_id: str) -> Iterator[Session]:
    """A write that no other change of this tenant's catalogs overlaps."""
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), f"catalogs:{tenant_id}")
        yield session


def parts_under(session: Session, model: type[Row], parent_ids: Sequence[str]) -> defaultdict[str, list[Row]]:
    parts: defaultdict[str, list[Row]] = defaultdict(list)
    # Both databases limit a statement's parameters.
    for start in range(0, len(parent_ids), 10_000):
        own = select(model).where(model.parent_id.in_(parent_ids[start : start + 10_000]))
        for row in session.scalars(own.order_by(model.position)):
            parts[row.parent_id].append(row)
    return parts


def ids_in(parts: defaultdict[str, list[Row]]) -> list[str]:
    return [row.id for rows in parts.values() for row in rows]


def catalog_in(session: Session, stored: StoredCatalog) -> Catalog:
    products = parts_under(session, StoredProduct, [stored.id])
    sets = parts_under(session, StoredSet, ids_in(products))
    scenarios = parts_under(session, CatalogScenario, ids_in(sets))

    def whole(product: StoredProduct) -> dict[str, Any]:
        own = [each.document | {"scenarios": [row.document for row in scenarios[each.id]]} for each in sets[product.id]]
        return product.document | {"sets": own}

    return Catalog.model_validate(stored.document | {"products": list(map(whole, products[stored.id]))})


def store_parts(session: Session, stored: StoredCatalog, catalog: Catalog) -> None:
    """Matched by key: what stays keeps its record, and what is missing goes."""
    roster = Roster(session)
    products = _matched(session, StoredProduct, {stored.id: catalog.products})
    for row, product in products:
        kept = row.agent_id if (row.document or {}).get("agent") == product.agent else None
        agent = roster.named(product.agent)
        row.agent_id = agent.id if agent else kept
        set_fields(row, product)
    session.flush()
    sets = _matched(session, StoredSet, {row.id: product.sets for row, product in products})
    for set_row, each in sets:
        set_fields(set_row, each)
        set_row.scenario_count = len(each.scenarios)
    session.flush()
    for scenario_row, scenario in _matched(session, CatalogScenario, {row.id: each.scenarios for row, each in sets}):
        set_fields(scenario_row, scenario)
    session.flush()


def set_fields(row: StoredCatalog | Part, part: Catalog | Product | ScenarioSet | Scenario) -> None:
    before, row.document = row.document, own_fields(part)
    # The session takes 1, 1.0 and true for equal, and ignores the order of keys. The digest does neither.
    if before == row.document and repr(before) != repr(row.document):
        flag_modified(row, "document")


def own_fields(part: Catalog | Product | ScenarioSet | Scenario) -> dict[str, Any]:
    return part.model_dump(mode="json", exclude_defaults=True, exclude={"products", "sets", "scenarios"})


def _matched(session: Session, model: type[Row], wanted: dict[str, list[Keyed]]) -> list[tuple[Row, Keyed]]:
    held = {
        (row.parent_id, row.key): row for rows in parts_under(session, model, list(wanted)).values() for row in rows
    }
    pairs = []
    for parent_id, parts in wanted.items():
        for position, part in enumerate(parts):
            row = held.pop((parent_id, part.key), None) or model(id=new_id(), parent_id=parent_id, key=part.key)
            row.position = position
            pairs.append((row, part))
    if held:
        with session.no_autoflush:
            gone = delete(model).where(model.id.in_([row.id for row in held.values()]))
            session.execute(gone.execution_options(synchronize_session=False))
    session.add_all(row for row, _ in pairs)
    return pairs
