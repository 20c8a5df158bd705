"""Linking an installation of the App to a tenant, checking it again, and unlinking it."""

from contextlib import suppress
from typing import Any

from sqlalchemy import delete
from sqlalchemy.exc import IntegrityError

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Conflict, Forbidden
from pilothouse.github.app_tokens import InstallationUnavailable, facts_of, refresh_installation, require_app
from pilothouse.github.authorizing import redeem
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.hosts import host_of
from pilothouse.github.listing import listing_client
from pilothouse.github.models import Installation
from pilothouse.github.records import installations_of, load_installation

MOST_INSTALLATIONS = 1000


def link_installation(platform: Platform, caller: Caller, github_id: int, code: str) -> Installation:
    """Anyone can put any id in the address, so the code must be that of someone who administers the account."""
    settings = platform.settings
    caller.require("manage_github")
    require_app(settings)
    grant = redeem(settings, settings.github_app_client_id, settings.github_app_client_secret, code)
    described = _administered(GitHub(settings, grant["access_token"]), github_id)
    facts = facts_of(described) | {"status": "suspended" if described["suspended_at"] else "active"}
    try:
        with platform.database.write(caller.tenant_id) as session:
            linked = next((each for each in installations_of(platform, session) if each.github_id == github_id), None)
            installation = linked or Installation(host=host_of(settings), github_id=github_id, actor_id=caller.actor_id)
            for name, value in facts.items():
                setattr(installation, name, value)
            session.add(installation)
    except IntegrityError:
        raise Conflict("This installation is linked to another tenant.", code="already_linked") from None
    return installation


def check_installation(platform: Platform, caller: Caller, installation_id: str) -> Installation:
    installation = _managed(platform, caller, installation_id)
    with suppress(InstallationUnavailable):
        listing_client(platform, installation)
        refresh_installation(platform, installation)
    return installation


def unlink_installation(platform: Platform, caller: Caller, installation_id: str) -> None:
    _managed(platform, caller, installation_id)
    with platform.database.write(caller.tenant_id) as session:
        session.execute(delete(Installation).where(Installation.id == installation_id))


def _managed(platform: Platform, caller: Caller, installation_id: str) -> Installation:
    caller.require("manage_github")
    return load_installation(platform, caller.tenant_id, installation_id)


def _administered(user: GitHub, github_id: int) -> dict[str, Any]:
    visible, _ = user.pages("/user/installations", "installations", most=MOST_INSTALLATIONS)
    described: dict[str, Any] | None = next((each for each in visible if each["id"] == github_id), None)
    if described is None:
        raise Forbidden("Your GitHub user cannot see this installation.", code="not_visible")
    if not _administers(user, described["account"] or {}):
        raise Forbidden("Only the account's owner, or an organization's admin, may link it.", code="not_admin")
    return described


def _administers(user: GitHub, account: dict[str, Any]) -> bool:
    if account.get("type") != "Organization":
        return account.get("type") == "User" and bool(user.get("/user")["id"] == account["id"])
    try:
        membership = user.get(f"/user/memberships/orgs/{account['login']}")
    except GitHubError as error:
        if error.github_status in (403, 404):
            return False
        raise
    return (membership["state"], membership["role"]) == ("active", "admin")
