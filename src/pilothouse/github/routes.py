from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.github import reading, trip_routes
from pilothouse.github.authorizing import callback_url
from pilothouse.github.choosing import choose_repositories, offer_repositories
from pilothouse.github.connection import disconnect
from pilothouse.github.installations import check_installation, unlink_installation
from pilothouse.github.schemas import (
    ConnectionReply,
    InstallationList,
    InstallationReply,
    InstallationView,
    RepositoryListing,
    RepositorySelection,
    UsableRepositories,
)

router = APIRouter(tags=["GitHub"])
router.include_router(trip_routes.router)


@router.get("/api/repositories")
def list_usable_repositories(platform: PlatformDep, caller: CallerDep) -> UsableRepositories:
    return reading.usable_repositories(platform, caller)


@router.get("/api/github_connection")
def show_github_connection(platform: PlatformDep, caller: CallerDep, request: Request) -> ConnectionReply:
    return reading.read_connection(platform, caller, callback_url(platform, request, trip_routes.CONNECTION))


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
    return reading.list_installations(platform, caller, callback_url(platform, request, trip_routes.INSTALLATIONS))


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
