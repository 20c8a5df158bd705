from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.github import trip_routes
from pilothouse.github.authorizing import callback_url
from pilothouse.github.choosing import choose_repositories, offer_repositories
from pilothouse.github.connection import disconnect
from pilothouse.github.hosts import APP_SETTINGS, OAUTH_SETTINGS, unset
from pilothouse.github.installations import check_installation, unlink_installation
from pilothouse.github.records import load_links
from pilothouse.github.repositories import selected_repositories
from pilothouse.github.schemas import (
    ConnectionReply,
    ConnectionView,
    InstallationList,
    InstallationReply,
    InstallationView,
    RepositoryListing,
    RepositorySelection,
    UsableRepositories,
    UsableRepository,
)

router = APIRouter(tags=["GitHub"])
router.include_router(trip_routes.router)


@router.get("/api/repositories")
def list_usable_repositories(platform: PlatformDep, caller: CallerDep) -> UsableRepositories:
    caller.require_any_scope("workflows:run", "evals:write")
    selected = selected_repositories(platform, caller.tenant_id)
    return UsableRepositories(
        repositories=[UsableRepository.model_validate(each, from_attributes=True) for each in selected],
        allows_folders=caller.policy.is_local and caller.may("run_commands"),
    )


@router.get("/api/github_connection")
def show_github_connection(platform: PlatformDep, caller: CallerDep, request: Request) -> ConnectionReply:
    caller.require_scope(None)
    _, connection = load_links(platform, caller.tenant_id)
    return ConnectionReply(
        configured=not unset(platform.settings, OAUTH_SETTINGS),
        connected=connection is not None,
        callback_url=callback_url(platform, request, trip_routes.CONNECTION),
        connection=ConnectionView.model_validate(connection) if connection else None,
    )


@router.get("/api/github_connection/repositories")
def list_connection_repositories(platform: PlatformDep, caller: CallerDep) -> RepositoryListing:
    return offer_repositories(platform, caller, None)


@router.patch("/api/github_connection")
def choose_connection_repositories(
    platform: PlatformDep, caller: CallerDep, request: Request, selection: RepositorySelection
) -> ConnectionReply:
    _, ignored = choose_repositories(platform, caller, None, selection.repositories)
    return show_github_connection(platform, caller, request).model_copy(update={"ignored": ignored})


@router.delete("/api/github_connection", status_code=204)
def disconnect_github(platform: PlatformDep, caller: CallerDep) -> None:
    disconnect(platform, caller)


@router.get("/api/github_installations")
def list_github_installations(platform: PlatformDep, caller: CallerDep, request: Request) -> InstallationList:
    caller.require_scope(None)
    installations, _ = load_links(platform, caller.tenant_id)
    missing = unset(platform.settings, APP_SETTINGS)
    return InstallationList(
        configured=not missing,
        missing_settings=missing,
        can_create_app=bool(missing) and not platform.settings.multi_tenant,
        callback_url=callback_url(platform, request, trip_routes.INSTALLATIONS),
        installations=[InstallationView.model_validate(each) for each in installations],
    )


@router.get("/api/github_installations/{installation_id}/repositories")
def list_installation_repositories(platform: PlatformDep, caller: CallerDep, installation_id: str) -> RepositoryListing:
    return offer_repositories(platform, caller, installation_id)


@router.patch("/api/github_installations/{installation_id}")
def choose_installation_repositories(
    platform: PlatformDep, caller: CallerDep, installation_id: str, selection: RepositorySelection
) -> InstallationReply:
    installation, ignored = choose_repositories(platform, caller, installation_id, selection.repositories)
    return InstallationReply(installation=InstallationView.model_validate(installation), ignored=ignored)


@router.post("/api/github_installations/{installation_id}/check")
def check_github_installation(platform: PlatformDep, caller: CallerDep, installation_id: str) -> InstallationReply:
    installation = check_installation(platform, caller, installation_id)
    return InstallationReply(installation=InstallationView.model_validate(installation))


@router.delete("/api/github_installations/{installation_id}", status_code=204)
def unlink_github_installation(platform: PlatformDep, caller: CallerDep, installation_id: str) -> None:
    unlink_installation(platform, caller, installation_id)
