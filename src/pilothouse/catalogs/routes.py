from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pilothouse.access.authentication import CallerDep
from pilothouse.catalogs import editing, reading, running
from pilothouse.catalogs.schemas import (
    CatalogChanges,
    CatalogDiffs,
    CatalogExport,
    CatalogImport,
    CatalogList,
    CatalogReply,
    CatalogTrial,
    ImportedCatalogs,
    MaterializedSet,
    SetEstimate,
    SetReply,
    SetRun,
    SetTarget,
    StartedSet,
    Syncing,
)
from pilothouse.catalogs.uploads import TAKES_A_FILE, FormAsJson
from pilothouse.core.requests import base_url
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.reading import get_evaluation
from pilothouse.evaluations.views import run_summary
from pilothouse.projects.feature import ProjectsDep

router = APIRouter(prefix="/api/scenario_catalogs", tags=["Catalogs"], route_class=FormAsJson)


@router.get("")
def list_catalogs(evaluations: EvaluationsDep, caller: CallerDep) -> CatalogList:
    catalogs = reading.list_catalogs(evaluations.platform, caller)
    return CatalogList(catalogs=catalogs, storage_available=reading.STORAGE_AVAILABLE)


@router.post("", status_code=201, openapi_extra=TAKES_A_FILE)
def import_catalogs(
    evaluations: EvaluationsDep, caller: CallerDep, body: CatalogImport, scenarios: bool = True
) -> ImportedCatalogs:
    imported = editing.import_catalogs(evaluations.platform, caller, body)
    catalogs = [reading.get_catalog(evaluations.platform, caller, id, scenarios=scenarios) for id, _ in imported]
    return ImportedCatalogs(catalogs=catalogs, diffs=[diff for _, diff in imported])


@router.post("/preview", openapi_extra=TAKES_A_FILE)
def preview_catalogs(evaluations: EvaluationsDep, caller: CallerDep, body: CatalogTrial) -> CatalogDiffs:
    return CatalogDiffs(diffs=editing.preview_import(evaluations.platform, caller, body))


@router.get("/{catalog_id}")
def get_catalog(
    evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str, scenarios: bool = True
) -> CatalogReply:
    return CatalogReply(catalog=reading.get_catalog(evaluations.platform, caller, catalog_id, scenarios=scenarios))


@router.patch("/{catalog_id}", openapi_extra=TAKES_A_FILE)
def update_catalog(
    evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str, body: CatalogChanges, scenarios: bool = True
) -> CatalogReply:
    editing.update_catalog(evaluations.platform, caller, catalog_id, body)
    return get_catalog(evaluations, caller, catalog_id, scenarios)


@router.delete("/{catalog_id}", status_code=204)
def delete_catalog(evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str) -> None:
    editing.delete_catalog(evaluations.platform, caller, catalog_id)


@router.get("/{catalog_id}/export", response_class=Response)
def export_catalog(
    evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str, wanted: Annotated[CatalogExport, Query()]
) -> Response:
    name, text = reading.export_catalog(evaluations.platform, caller, catalog_id, wanted)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text, headers=headers, media_type=f"application/{wanted.format}; charset=utf-8")


@router.post("/{catalog_id}/sync")
def sync_catalog(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    catalog_id: str,
    query: Annotated[Syncing, Query()],
    body: Syncing | None = None,
) -> CatalogReply:
    syncing = body if body and body.model_fields_set else query
    editing.sync_catalog(evaluations.platform, caller, catalog_id, syncing)
    return get_catalog(evaluations, caller, catalog_id)


@router.get("/{catalog_id}/sets/{set_id}")
def get_set(evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str, set_id: str) -> SetReply:
    return SetReply(set=reading.get_set(evaluations.platform, caller, catalog_id, set_id))


@router.post("/{catalog_id}/sets/{set_id}/materialize")
def materialize_set(
    evaluations: EvaluationsDep, caller: CallerDep, catalog_id: str, set_id: str, body: SetTarget | None = None
) -> MaterializedSet:
    evaluation_id = running.materialize_set(evaluations, caller, catalog_id, set_id, body or SetTarget())
    return MaterializedSet(
        set=reading.get_set(evaluations.platform, caller, catalog_id, set_id),
        evaluation=get_evaluation(evaluations, caller, evaluation_id),
    )


@router.post("/{catalog_id}/sets/{set_id}/estimate")
def estimate_set(
    projects: ProjectsDep, caller: CallerDep, catalog_id: str, set_id: str, body: SetRun | None = None
) -> SetEstimate:
    """The replays, their likely cost, and the tools that would really run. Nothing is stored."""
    return running.estimate_set(projects, caller, catalog_id, set_id, body or SetRun())


@router.post("/{catalog_id}/sets/{set_id}/run", status_code=202)
def run_set(
    request: Request, projects: ProjectsDep, caller: CallerDep, catalog_id: str, set_id: str, body: SetRun | None = None
) -> StartedSet:
    evaluations, console_url = projects.evaluations, base_url(request, projects.platform.settings.public_url)
    run = running.run_set(projects, caller, catalog_id, set_id, body or SetRun(), console_url)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        summary = run_summary(session, run)
    return StartedSet(
        set=reading.get_set(evaluations.platform, caller, catalog_id, set_id),
        evaluation=get_evaluation(evaluations, caller, run.evaluation_id),
        run=summary,
    )
