"""Lists, shows and exports catalogs."""

import json
from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.catalogs.models import CatalogScenario, StoredCatalog, StoredProduct, StoredSet
from pilothouse.catalogs.records import catalog_in, find_catalog, find_set, ids_in, parts_under
from pilothouse.catalogs.schemas import CatalogExport, CatalogRow, CatalogScenarioRow, ProductRow, SetRow
from pilothouse.catalogs.storage import file_name
from pilothouse.catalogs.targets import Roster
from pilothouse.core.errors import NotFound
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.records import require_reading
from pilothouse.evaluations.views import run_summaries
from pilothouse.scoring.suites.catalog import Judging, Product, ScenarioSet, evaluation_name
from pilothouse.scoring.suites.writing import catalog_document, write_catalog

# Every console has a blob store: a folder in its data folder, if nothing else.
STORAGE_AVAILABLE = True

_Keyed = TypeVar("_Keyed", StoredCatalog, StoredProduct, StoredSet)


def list_catalogs(platform: Platform, caller: Caller) -> list[CatalogRow]:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        catalogs = session.scalars(select(StoredCatalog)).all()
        return sorted(_rows(session, catalogs), key=lambda row: (row.name.casefold(), row.key))


def get_catalog(platform: Platform, caller: Caller, catalog_id: str, *, scenarios: bool = True) -> CatalogRow:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        (row,) = _rows(session, [find_catalog(session, catalog_id)])
        sets = {
            evaluation_name(row.key, product.key, each.key): each for product in row.products for each in product.sets
        }
        _add_runs(session, sets)
        if scenarios:
            _add_scenarios(session, [each for product in row.products for each in product.sets])
        return row


def get_set(platform: Platform, caller: Caller, catalog_id: str, set_id: str) -> SetRow:
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        catalog, product, stored = find_set(session, catalog_id, set_id)
        row = _set_row(Product.model_validate(product.document), stored)
        _add_runs(session, {evaluation_name(catalog.key, product.key, stored.key): row})
        _add_scenarios(session, [row])
        return row


def ids_of_set(platform: Platform, caller: Caller, catalog: str, product: str, set: str) -> tuple[str, str]:
    """The catalog's id and the set's, from their keys."""
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        stored = _keyed("catalog", catalog, session.scalars(select(StoredCatalog)).all())
        owner = _keyed("product", product, parts_under(session, StoredProduct, [stored.id])[stored.id])
        return stored.id, _keyed("set", set, parts_under(session, StoredSet, [owner.id])[owner.id]).id


def export_catalog(platform: Platform, caller: Caller, catalog_id: str, wanted: CatalogExport) -> tuple[str, str]:
    """A file's name, and its text."""
    require_reading(caller)
    with platform.database.read(caller.tenant_id) as session:
        catalog = catalog_in(session, find_catalog(session, catalog_id))
    if wanted.product:
        catalog.products = [product for product in catalog.products if product.key == wanted.product]
        if not catalog.products:
            raise NotFound(f"This catalog has no product `{wanted.product[:200]}`.")
    if wanted.set:
        for product in catalog.products:
            product.sets = [each for each in product.sets if each.key == wanted.set]
        catalog.products = [product for product in catalog.products if product.sets]
        if not catalog.products:
            raise NotFound(f"This catalog has no set `{wanted.set[:200]}`.")
    if wanted.format == "json":
        return f"{file_name(catalog.key)}.json", json.dumps(
            catalog_document(catalog), indent=2, ensure_ascii=False
        ) + "\n"
    return f"{file_name(catalog.key)}.yml", write_catalog(catalog)


def _keyed(kind: str, key: str, rows: Sequence[_Keyed]) -> _Keyed:
    if found := next((row for row in rows if row.key == key), None):
        return found
    others = f" Choose among {', '.join(row.key for row in rows[:20])}." if rows else ""
    raise NotFound(f"There is no such {kind}.{others}")


def _rows(session: Session, catalogs: Sequence[StoredCatalog]) -> list[CatalogRow]:
    roster = Roster(session)
    products = parts_under(session, StoredProduct, [catalog.id for catalog in catalogs])
    sets = parts_under(session, StoredSet, ids_in(products))
    return [
        _row(catalog, [_product_row(product, sets[product.id], roster) for product in products[catalog.id]])
        for catalog in catalogs
    ]


def _row(stored: StoredCatalog, products: list[ProductRow]) -> CatalogRow:
    sets = [each for product in products for each in product.sets]
    return CatalogRow(
        id=stored.id,
        key=stored.key,
        name=stored.document.get("name", stored.key),
        description=stored.document.get("description"),
        digest=stored.digest,
        source_kind=stored.source_kind,
        source_path=stored.source_path,
        metadata=stored.document.get("metadata", {}),
        product_count=len(products),
        set_count=len(sets),
        scenario_count=sum(each.scenario_count for each in sets),
        synced=stored.synced_digest == stored.digest,
        synced_at=stored.synced_at,
        storage_available=STORAGE_AVAILABLE,
        products=products,
        created_at=stored.created_at,
        updated_at=stored.updated_at,
    )


def _product_row(stored: StoredProduct, sets: list[StoredSet], roster: Roster) -> ProductRow:
    product, agent, project = Product.model_validate(stored.document), roster.of(stored), roster.project_of(stored)
    return ProductRow(
        **product.model_dump(include={"key", "description", "project", "repository", "metadata"}),
        id=stored.id,
        name=product.name or product.key,
        agent_name=product.agent,
        agent_id=agent.id if agent else None,
        agent=agent,
        project_id=project.id if project else None,
        project_name=project.name if project else None,
        sets=[_set_row(product, each) for each in sets],
    )


def _set_row(product: Product, stored: StoredSet) -> SetRow:
    own = ScenarioSet.model_validate(stored.document)
    return SetRow(
        id=stored.id,
        key=own.key,
        name=own.name or own.key,
        description=own.description,
        judge=own.judge or product.judge or Judging(),
        criteria=product.criteria_of(own) or [],
        metadata=own.metadata,
        scenario_count=stored.scenario_count,
        scenarios=None,
        evaluation_id=None,
        evaluated_agent_id=None,
        latest_run=None,
    )


def _add_scenarios(session: Session, sets: list[SetRow]) -> None:
    scenarios = parts_under(session, CatalogScenario, [each.id for each in sets])
    for each in sets:
        each.scenarios = [
            CatalogScenarioRow(**row.document, id=row.id, position=row.position) for row in scenarios[each.id]
        ]


def _add_runs(session: Session, sets: dict[str, SetRow]) -> None:
    """A set is an evaluation of each agent that it has run on. The newest run decides which one shows."""
    newest = (EvaluationRun.evaluation_id == Evaluation.id) & (EvaluationRun.number == Evaluation.run_count)
    named = select(Evaluation, EvaluationRun).outerjoin(EvaluationRun, newest).where(Evaluation.name.in_(sets))
    found = session.execute(named.order_by(EvaluationRun.created_at.nulls_first(), Evaluation.created_at))
    shown = {evaluation.name: (evaluation, run) for evaluation, run in found if "catalog" in evaluation.config}
    latest = {each.evaluation_id: each for each in run_summaries(session, [run for _, run in shown.values() if run])}
    for name, (evaluation, _) in shown.items():
        sets[name].evaluation_id, sets[name].evaluated_agent_id = evaluation.id, evaluation.agent_id
        sets[name].latest_run = latest.get(evaluation.id)
