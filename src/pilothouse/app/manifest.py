"""`pilothouse sandbox manifest`: readies a mounted console for the one that booted its app."""

from collections.abc import Callable
from pathlib import Path

from pilothouse.access.caller import Caller
from pilothouse.app.console import Pilothouse
from pilothouse.app.lazy import LazyConsole
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.manifest import SCOPES, manifest_text, replace_key
from pilothouse.sandboxes.guest.mounts import find_mount

NOT_MOUNTED = (
    "Pilothouse is not mounted in this app's routes. Mount it, as `pilothouse init` or the bootstrap `always` does, "
    "or name the app that does with --app MODULE:NAME."
)
NO_TENANT = (
    "This console has many tenants, and nothing says whose the sandbox is. No agents were synced, and the key "
    "reaches none. Name one with --tenant."
)
NO_ACTOR = "This app's permission_checker lets nobody run agents without a user. Name one with --actor ID."


def make_manifest(
    app: object, checkout: Path, tenant_id: str | None, actor_id: str | None, warn: Callable[[str], None]
) -> str:
    mount, console = _mounted_in(app)
    platform = console.platform
    if tenant_id is not None and not platform.settings.multi_tenant:
        raise Invalid("--tenant is for a multi-tenant console, which this is not.")
    if (tenant_id := tenant_id or _only_tenant(console)) is None:
        warn(NO_TENANT)
        return manifest_text(mount, replace_key(platform, DEFAULT_TENANT, None, []), checkout)
    console.declarations.sync(tenant_id)
    if actor_id is None and not Caller(platform.policy, tenant_id).may("run_agents"):
        warn(NO_ACTOR)
    return manifest_text(mount, replace_key(platform, tenant_id, actor_id, SCOPES), checkout)


def _mounted_in(app: object) -> tuple[str, Pilothouse]:
    if found := find_mount(app, Pilothouse):
        return found
    if lazy := find_mount(app, LazyConsole):
        return lazy[0], lazy[1].load()
    raise Invalid(NOT_MOUNTED)


def _only_tenant(console: Pilothouse) -> str | None:
    if not console.platform.settings.multi_tenant:
        return DEFAULT_TENANT
    named = {agent.tenant_id for agent in console.declarations.agents.values()} - {None}
    return named.pop() if len(named) == 1 else None
