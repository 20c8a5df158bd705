"""What a tenant may reach of the machine that all tenants share, and of its network. Every such door asks here.

A console with one tenant belongs to the team that runs it, so there the permissions decide alone.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pilothouse.access.network import guarded_transport
from pilothouse.core.errors import Forbidden
from pilothouse.core.settings import Settings

if TYPE_CHECKING:
    from httpx2 import AsyncBaseTransport

EVERY_TENANT = "*"
MACHINE_IS_OFF = (
    "This would run on the console's own machine, which is off for tenants. "
    "Its operator can allow it with PILOTHOUSE_TRUSTED_TENANTS."
)


@dataclass(frozen=True)
class Guarded:
    """Makes transports. Equal ones may share a pool of connections."""

    allowed: tuple[str, ...]

    def __call__(self) -> "AsyncBaseTransport":
        return guarded_transport(self.allowed, mark=False)


def may_reach_machine(settings: Settings, tenant_id: str) -> bool:
    """Commands and local sandboxes, and so whatever the machine's user can read: its files, logins and variables."""
    return not settings.multi_tenant or not {tenant_id, EVERY_TENANT}.isdisjoint(settings.trusted_tenants)


def require_machine(settings: Settings, tenant_id: str) -> None:
    if not may_reach_machine(settings, tenant_id):
        raise Forbidden(MACHINE_IS_OFF, code="machine_disabled")


def may_use_provider_variables(settings: Settings) -> bool:
    return not settings.multi_tenant or settings.share_provider_variables


def guard_for(settings: Settings) -> Guarded | None:
    """For an address that someone saved: a provider's, a target's, an MCP server's or a webhook's."""
    return Guarded(settings.allow_private_hosts) if settings.multi_tenant else None


def transport_for(settings: Settings) -> "AsyncBaseTransport | None":
    """For `httpx2.AsyncClient(transport=...)`. A refusal is a `ConnectError` whose cause is `AddressRefused`."""
    guard = guard_for(settings)
    return guard() if guard else None
