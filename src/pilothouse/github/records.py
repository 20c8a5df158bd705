"""A tenant's installations and OAuth connection, as stored."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.errors import NotFound
from pilothouse.github.client import GitHub
from pilothouse.github.hosts import host_of
from pilothouse.github.models import Connection, Installation

OAUTH_TOKEN = "github:oauth_token"  # Its name in the vault.


def installations_of(platform: Platform, session: Session) -> list[Installation]:
    here = select(Installation).where(Installation.host == host_of(platform.settings))
    return list(session.scalars(here.order_by(Installation.created_at)))


def connection_of(platform: Platform, session: Session) -> Connection | None:
    return session.scalar(select(Connection).where(Connection.host == host_of(platform.settings)))


def load_links(platform: Platform, tenant_id: str) -> tuple[list[Installation], Connection | None]:
    with platform.database.read(tenant_id) as session:
        return installations_of(platform, session), connection_of(platform, session)


def find_installation(platform: Platform, session: Session, installation_id: str) -> Installation:
    for installation in installations_of(platform, session):
        if installation.id == installation_id:
            return installation
    raise NotFound("This installation of the GitHub App is not linked. Link it under Settings → Integrations.")


def load_installation(platform: Platform, tenant_id: str, installation_id: str) -> Installation:
    with platform.database.read(tenant_id) as session:
        return find_installation(platform, session, installation_id)


def find_connection(platform: Platform, session: Session) -> Connection:
    if connection := connection_of(platform, session):
        return connection
    raise NotFound("No GitHub account is connected. Connect one under Settings → Integrations.")


def connection_client(platform: Platform, tenant_id: str) -> GitHub:
    with platform.database.read(tenant_id) as session:
        host = find_connection(platform, session).host
        return GitHub(platform.settings, platform.vault.get(session, OAUTH_TOKEN, host=host))


def is_connected(platform: Platform, tenant_id: str) -> bool:
    installations, connection = load_links(platform, tenant_id)
    return connection is not None or any(each.status == "active" for each in installations)
