"""The routes that a browser is sent to. They end at Settings, with the outcome in the address, and never in JSON."""

import json
import logging
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.core.errors import BadRequest, PilothouseError
from pilothouse.core.requests import base_url, prefix
from pilothouse.github import manifest
from pilothouse.github.app_tokens import require_app
from pilothouse.github.authorizing import Trip, authorize_url, callback_url
from pilothouse.github.client import GitHubError
from pilothouse.github.connection import connect, require_oauth
from pilothouse.github.hosts import install_url
from pilothouse.github.installations import link_installation
from pilothouse.github.schemas import ManifestForm, NewGitHubApp

logger = logging.getLogger(__name__)


def _require_scopes(caller: CallerDep) -> None:
    """Only a key can lack them, and a program is better served by JSON."""
    caller.require_scope(None)


router = APIRouter(dependencies=[Depends(_require_scopes)])

CONNECTION, INSTALLATIONS, MANIFEST = "github_connection", "github_installations", "github_app_manifest"
REDIRECTS: dict[str, Any] = {"status_code": 302, "response_class": RedirectResponse}


@router.get("/api/github_connection/connect", **REDIRECTS)
def start_connecting(platform: PlatformDep, caller: CallerDep, request: Request) -> Response:
    settings, trip = platform.settings, Trip(platform, caller, request, CONNECTION)
    try:
        caller.require("manage_github")
        require_oauth(settings)
    except PilothouseError as refusal:
        return _refused(request, "github", refusal)
    asked = {"client_id": settings.github_client_id, "scope": settings.github_oauth_scopes}
    url = authorize_url(settings, **asked, redirect_uri=trip.callback_url, state=trip.new_state())
    return trip.begin(RedirectResponse(url, 302))


@router.get("/api/github_connection/callback", **REDIRECTS)
def finish_connecting(
    platform: PlatformDep, caller: CallerDep, request: Request, code: str | None = None, state: str | None = None
) -> Response:
    trip = Trip(platform, caller, request, CONNECTION)
    try:
        caller.require("manage_github")
        trip.check(state)
        connect(platform, caller, _given(code))
    except PilothouseError as refusal:
        return trip.end(_refused(request, "github", refusal))
    return trip.end(_to_settings(request, github="connected"))


@router.get("/api/github_installations/install", **REDIRECTS)
def start_installing(platform: PlatformDep, caller: CallerDep, request: Request) -> Response:
    trip = Trip(platform, caller, request, INSTALLATIONS)
    try:
        caller.require("manage_github")
        require_app(platform.settings)
    except PilothouseError as refusal:
        return _refused(request, "github_app", refusal)
    return trip.begin(RedirectResponse(f"{install_url(platform.settings)}?state={trip.new_state()}", 302))


@router.get("/api/github_installations/callback", **REDIRECTS)
def finish_installing(
    platform: PlatformDep,
    caller: CallerDep,
    request: Request,
    installation_id: str = "",
    setup_action: str | None = None,
    code: str | None = None,
    state: str | None = None,
    error: str | None = None,
) -> Response:
    settings, trip = platform.settings, Trip(platform, caller, request, INSTALLATIONS)
    noted = trip.note_in(state)
    github_id = noted or installation_id
    try:
        caller.require("manage_github")
        require_app(settings)
        if setup_action == "request":
            return trip.end(_to_settings(request, github_app="requested"))
        if error or noted:
            _given(code)
        if not (github_id.isdecimal() and len(github_id) < 19):
            raise BadRequest("GitHub named no installation.", code="no_installation")
        if noted is None or not code:  # It began on GitHub, so the person has yet to show who they are there.
            asked = {"client_id": settings.github_app_client_id, "redirect_uri": trip.callback_url}
            url = authorize_url(settings, **asked, state=trip.new_state(str(int(github_id))))
            return trip.begin(RedirectResponse(url, 302))
        link_installation(platform, caller, int(github_id), code)
    except PilothouseError as refusal:
        return trip.end(_refused(request, "github_app", refusal))
    return trip.end(_to_settings(request, github_app="linked"))


@router.post("/api/github_app_manifest")
def start_creating_app(
    platform: PlatformDep, caller: CallerDep, request: Request, response: Response, new: NewGitHubApp | None = None
) -> ManifestForm:
    manifest.require_creating(platform, caller)
    settings, trip = platform.settings, Trip(platform, caller, request, MANIFEST)
    described = manifest.manifest_of(
        base_url(request, settings.public_url), trip.callback_url, callback_url(platform, request, INSTALLATIONS)
    )
    trip.begin(response)
    url = manifest.registration_url(settings, new.organization if new else None, trip.new_state())
    return ManifestForm(url=url, manifest=json.dumps(described))


@router.get(
    "/api/github_app_manifest/callback",
    responses={200: {"description": "The App's credentials", "content": {"text/html": {}}}},
    **REDIRECTS,
)
def finish_creating_app(
    platform: PlatformDep, caller: CallerDep, request: Request, code: str | None = None, state: str | None = None
) -> Response:
    trip = Trip(platform, caller, request, MANIFEST)
    try:
        manifest.require_creating(platform, caller)
        trip.check(state)
        app = manifest.convert(platform, caller, _given(code))
    except PilothouseError as refusal:
        return trip.end(_refused(request, "github_app", refusal))
    return trip.end(manifest.credentials_page(app, _settings_path(request)))


def _given(code: str | None) -> str:
    if not code:
        raise BadRequest("It was not authorized on GitHub.", code="denied")
    return code


def _refused(request: Request, parameter: str, refusal: PilothouseError) -> Response:
    if isinstance(refusal, GitHubError):
        logger.warning("Connecting GitHub failed. %s", refusal.message)
    return _to_settings(request, **{parameter: refusal.code})


def _to_settings(request: Request, **outcome: str) -> Response:
    return RedirectResponse(f"{_settings_path(request)}?{urlencode(outcome)}", 302)


def _settings_path(request: Request) -> str:
    return f"{prefix(request)}/settings/integrations"
