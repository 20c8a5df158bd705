"""Lists and imports catalogs, and runs their sets."""

from typing import Literal

from pydantic import Field

from pilothouse.catalogs import reading
from pilothouse.catalogs.editing import import_catalogs
from pilothouse.catalogs.running import run_set
from pilothouse.catalogs.schemas import CatalogImport, SetRun
from pilothouse.evaluations.reading import get_evaluation
from pilothouse.evaluations.schemas import EvaluatedAgent, Name
from pilothouse.mcp.operations.evaluation_arguments import RunChoices, agent_id_of
from pilothouse.mcp.operations.evaluation_runs import row_of
from pilothouse.mcp.operations.evaluation_shapes import EvaluationBrief, RunRow
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import page_of
from pilothouse.mcp.operations.parts import Offset
from pilothouse.mcp.operations.projects import Confirm


class SetBrief(Answer):
    key: str
    name: str
    scenario_count: int


class ProductBrief(Answer):
    key: str
    name: str
    agent_name: str | None
    agent: EvaluatedAgent | None = Field(description="Null when no one agent has that name")
    project_id: str | None
    sets: list[SetBrief]


class CatalogBrief(Answer):
    id: str
    key: str
    name: str
    description: str | None
    digest: str
    scenario_count: int
    synced: bool = Field(description="Whether this document is in the blob store")
    products: list[ProductBrief]


class ListArguments(Arguments):
    catalog: Name | None = Field(None, description="Only the one with this key")
    offset: Offset = 0


class Listed(Answer):
    catalogs: list[CatalogBrief]
    next_offset: int | None


def _list(call: Call, given: ListArguments) -> Listed:
    rows = reading.list_catalogs(call.evaluations.platform, call.caller)
    wanted = [CatalogBrief.model_validate(row) for row in rows if given.catalog in (None, row.key)]
    catalogs, next_offset = page_of(wanted[given.offset :], given.offset, len(wanted))
    return Listed(catalogs=catalogs, next_offset=next_offset)


class ImportArguments(Arguments):
    document: str | None = Field(
        None,
        description="YAML: {catalog: KEY, products: [{key, agent, sets: [{key, scenarios: [{key, prompt, expect}]}]}]}",
    )
    repository: Name | None = Field(None, description="owner/name on GitHub, to read in place of a document")
    ref: Name | None = Field(None, description="Its branch, tag or commit")
    path: Name | None = Field(None, description="Its file or folder. Default: .pilothouse/evals")
    name: Name | None = Field(None, description="The key of a document that has none")
    mode: Literal["replace", "merge"] = Field("replace", description="`merge` keeps what the document leaves out")


class Diff(Answer):
    """It counts scenarios."""

    key: str
    outcome: Literal["created", "updated", "unchanged"]
    added: int
    changed: int
    removed: int


class Imported(Answer):
    catalogs: list[CatalogBrief]
    diffs: list[Diff]


def _import(call: Call, given: ImportArguments) -> Imported:
    platform = call.evaluations.platform
    imported = import_catalogs(platform, call.caller, CatalogImport(**dict(given)))
    catalogs = [reading.get_catalog(platform, call.caller, id, scenarios=False) for id, _ in imported]
    return Imported.model_validate({"catalogs": catalogs, "diffs": [diff for _, diff in imported]})


class RunArguments(RunChoices):
    catalog: Name = Field(description="Its key, as with product and set")
    product: Name
    set: Name
    agent: Name | None = Field(None, description="A slug or id, in place of the product's agent")
    project_id: Name | None = Field(None, description="From projects_list, to run against its sandbox")
    confirm: Confirm = False
    include_production_only: bool = False


class Started(Answer):
    evaluation: EvaluationBrief
    run: RunRow


def _run(call: Call, given: RunArguments) -> Started:
    evaluations, caller = call.evaluations, call.caller
    caller.require_scope("evals:write")
    catalog_id, set_id = reading.ids_of_set(evaluations.platform, caller, given.catalog, given.product, given.set)
    choices = given.model_dump(exclude={"catalog", "product", "set", "agent"})
    asked = SetRun(**choices, agent_id=agent_id_of(call, given.agent) if given.agent else None)
    run = run_set(call.projects, caller, catalog_id, set_id, asked, call.base_url)
    evaluation = get_evaluation(evaluations, caller, run.evaluation_id, 0)
    return Started(evaluation=EvaluationBrief.model_validate(evaluation), run=row_of(call, run))


OPERATIONS = [
    Operation(
        name="catalogs_list",
        title="List catalogs",
        description="Lists the catalogs of scenarios, with the keys of their products and sets for catalog_set_run.",
        arguments=ListArguments,
        answer=Listed,
        perform=_list,
        scopes=("runs:read", "evals:write"),
        read_only=True,
    ),
    Operation(
        name="catalogs_import",
        title="Import a catalog",
        description="Imports a catalog document, or a repository's at a ref. The same key updates that catalog "
        "in place, and removes what the document leaves out unless the mode is merge. It runs nothing.",
        arguments=ImportArguments,
        answer=Imported,
        perform=_import,
        scopes=("evals:write",),
        read_only=False,
    ),
    Operation(
        name="catalog_set_run",
        title="Run a catalog's set",
        description="Runs one set of a catalog, as an evaluation named catalog/product/set. It goes on in the "
        "background, so call evaluation_runs_get next, with the evaluation's id and wait_seconds.",
        arguments=RunArguments,
        answer=Started,
        perform=_run,
        scopes=("evals:write",),
        read_only=False,
    ),
]
