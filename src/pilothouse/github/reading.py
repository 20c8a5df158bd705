"""How a tenant reaches GitHub, as a caller sees it. GitHub is not asked."""

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.github.hosts import APP_SETTINGS, OAUTH_SETTINGS, unset
from pilothouse.github.manifest import offers_creating
from pilothouse.github.records import load_links
from pilothouse.github.repositories import selected_repositories
from pilothouse.github.schemas import (
    ConnectionReply,
    ConnectionView,
    InstallationList,
    InstallationView,
    UsableRepositories,
    UsableRepository,
)


def usable_repositories(platform: Platform, caller: Caller) -> UsableRepositories:
    caller.require_any_scope("workflows:run", "evals:write")
    selected = selected_repositories(platform, caller.tenant_id)
    return UsableRepositories(
        repositories=[UsableRepository.model_validate(each, from_attributes=True) for each in selected],
        allows_folders=caller.policy.is_local and caller.may("run_commands"),
    )


def read_connection(platform: Platform, caller: Caller, callback_url: str) -> ConnectionReply:
    caller.require_scope(None)
    _, connection = load_links(platform, caller.tenant_id)
    return ConnectionReply(
        configured=not unset(platform.settings, OAUTH_SETTINGS),
        connected=connection is not None,
        callback_url=callback_url,
        connection=ConnectionView.model_validate(connection) if connection else None,
    )


def list_installations(platform: Platform, caller: Caller, callback_url: str) -> InstallationList:
    caller.require_scope(None)
    installations, _ = load_links(platform, caller.tenant_id)
    missing = unset(platform.settings, APP_SETTINGS)
    return InstallationList(
        configured=not missing,
        missing_settings=missing,
        can_create_app=offers_creating(platform.settings),
        callback_url=callback_url,
        installations=[InstallationView.model_validate(each) for each in installations],
    )
