"""The console's own members, answering the hooks that a host would."""

from dataclasses import replace

from pilothouse.access.hooks import Hooks, LocalOnly, LocalUntilFirstMember, Members
from pilothouse.access.members.directory import Directory
from pilothouse.access.members.roles import Member
from pilothouse.core.errors import Misconfigured
from pilothouse.core.extras import require_extra
from pilothouse.core.settings import Settings


def with_members(hooks: Hooks, settings: Settings, directory: Directory) -> Hooks:
    """A console that has a member is not local, whatever it was asked to be."""
    if isinstance(hooks.auth, LocalOnly | LocalUntilFirstMember) and not directory.is_empty():
        hooks = replace(hooks, auth=Members())
    if not isinstance(hooks.auth, Members):
        return hooks
    for name in ("actor_resolver", "tenant_resolver", "members_resolver"):
        if getattr(hooks, name):
            raise Misconfigured(f"This console has members of its own, and looks them up itself. Leave out {name}.")
    if settings.oidc_issuer:
        require_oidc_extra()
    return replace(hooks, actor_resolver=directory.look_up, tenant_resolver=_tenant_of)


def require_oidc_extra() -> None:
    require_extra("oidc", "authlib", "Signing in through OpenID Connect")


def _tenant_of(member: Member) -> str:
    return member.tenant_id
