"""Catalogs, as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from pilothouse.core.text import Text
from pilothouse.evaluations.run_schemas import EstimateReply, EvaluationRunSummary, Selection
from pilothouse.evaluations.schemas import EvaluatedAgent, EvaluationDetail, EvaluationOutline, Name
from pilothouse.scoring.scenarios import Criterion, Scenario, Shape
from pilothouse.scoring.suites.catalog import Judging


class Given(Shape):
    """In a multipart form, `file` stands for `document`."""

    document: str | None = None
    # `merge` keeps what the document leaves out.
    mode: Literal["replace", "merge"] = "replace"
    source_kind: Literal["upload", "api"] = "api"
    source_path: Annotated[Text, StringConstraints(max_length=1000)] | None = None


class CatalogImport(Given):
    # The key of a document that has none.
    name: Name | None = None
    # In place of a document: the key of a catalog that the blob store holds.
    from_storage: Name | None = None
    # In place of a document: `owner/name`, or a folder's whole path. A blank ref is the default branch.
    repository: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=1000)] | None = None
    ref: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=250)] | None = None
    # A file of the repository, or a folder of them. By default `.pilothouse/evals`.
    path: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=1000)] | None = None


class CatalogFields(Shape):
    """Only the fields that are sent change."""

    name: Name | None = None
    description: Annotated[Text, StringConstraints(max_length=10_000)] | None = None


class CatalogChanges(Given):
    catalog: CatalogFields | None = None
    # The digest that the edit began from. If the catalog has changed since, the answer is 409.
    base_digest: str | None = None
    # Whether a new document is written to storage too.
    sync: bool = True


class CatalogTrial(CatalogImport):
    # The catalog that the document is an edit of.
    catalog_id: Text | None = None


class Syncing(Shape):
    direction: Literal["push", "pull"] = "push"


class CatalogExport(Shape):
    product: Text | None = None
    set: Text | None = None
    format: Literal["yaml", "json"] = "yaml"


class SetTarget(Shape):
    # With neither, the product's own. A project alone means its agent.
    agent_id: Text | None = None
    project_id: Text | None = None
    include_production_only: bool = False


class SetRun(SetTarget, Selection):
    # For a project's first boot.
    confirm: bool = False


class CatalogScenarioRow(Scenario):
    id: str
    position: int


class SetRow(Shape):
    id: str
    key: str
    name: str
    description: str | None
    judge: Judging
    # Empty for the default ones.
    criteria: list[Criterion]
    metadata: dict[str, Any]
    scenario_count: int
    # Null where they were not asked for.
    scenarios: list[CatalogScenarioRow] | None
    # Of the evaluation that it was last materialized as. Null in the list of catalogs.
    evaluation_id: str | None
    evaluated_agent_id: str | None
    latest_run: EvaluationRunSummary | None


class ProductRow(Shape):
    id: str
    key: str
    name: str
    description: str | None
    # As the document has it. `agent` is null when no one agent has that name or slug.
    agent_name: str | None
    agent_id: str | None
    agent: EvaluatedAgent | None
    project: str | None
    repository: str | None
    # Of the one project that those two name.
    project_id: str | None
    project_name: str | None
    metadata: dict[str, Any]
    sets: list[SetRow]


class CatalogRow(Shape):
    id: str
    key: str
    name: str
    description: str | None
    digest: str
    source_kind: str
    source_path: str | None
    metadata: dict[str, Any]
    product_count: int
    set_count: int
    scenario_count: int
    synced: bool
    synced_at: datetime | None
    storage_available: bool
    products: list[ProductRow]
    created_at: datetime
    updated_at: datetime


class CatalogList(Shape):
    catalogs: list[CatalogRow]
    storage_available: bool


class CatalogReply(Shape):
    catalog: CatalogRow


class SetReply(Shape):
    set: SetRow


class SetEstimate(EstimateReply):
    # As the run would make or refresh it.
    evaluation: EvaluationOutline


class MaterializedSet(SetReply):
    evaluation: EvaluationDetail


class StartedSet(MaterializedSet):
    run: EvaluationRunSummary


class CatalogChange(Shape):
    level: Literal["catalog", "product", "set", "scenario"]
    # The keys that lead to it, from the product's.
    path: list[str]
    change: Literal["added", "changed", "removed", "reordered"]
    # Its own fields, as YAML.
    before: str | None
    after: str | None


class CatalogDiff(Shape):
    key: str
    outcome: Literal["created", "updated", "unchanged"]
    digest: str
    previous_digest: str | None
    # Of scenarios.
    added: int
    changed: int
    removed: int
    # The first 200 of `change_count`, removals first.
    changes: list[CatalogChange]
    change_count: int


class CatalogDiffs(Shape):
    diffs: list[CatalogDiff]


class ImportedCatalogs(CatalogDiffs):
    catalogs: list[CatalogRow]
