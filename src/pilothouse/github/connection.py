"""Connecting one person's GitHub account to a tenant, by OAuth."""

from sqlalchemy import delete

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.github.authorizing import redeem
from pilothouse.github.client import GitHub
from pilothouse.github.hosts import OAUTH_SETTINGS, host_of, unset
from pilothouse.github.models import Connection
from pilothouse.github.records import OAUTH_TOKEN, connection_of


def require_oauth(settings: Settings) -> None:
    if missing := unset(settings, OAUTH_SETTINGS):
        raise Invalid(f"No OAuth app is set up. Set {', '.join(missing)}.", code="not_configured")


def connect(platform: Platform, caller: Caller, code: str) -> None:
    settings = platform.settings
    caller.require("manage_github")
    require_oauth(settings)
    grant = redeem(settings, settings.github_client_id, settings.github_client_secret, code)
    login = GitHub(settings, grant["access_token"]).get("/user")["login"]
    scopes = grant.get("scope", "").replace(",", " ").split()
    with platform.database.write(caller.tenant_id) as session:
        earlier = connection_of(platform, session)
        # What was chosen from one account's repositories must not open another's.
        kept = earlier.repositories if earlier and earlier.login == login else []
        session.execute(delete(Connection))
        host = host_of(settings)
        session.add(Connection(host=host, login=login, scopes=scopes, actor_id=caller.actor_id, repositories=kept))
        platform.vault.put(session, OAUTH_TOKEN, grant["access_token"], host=host)


def disconnect(platform: Platform, caller: Caller) -> None:
    caller.require("manage_github")
    with platform.database.write(caller.tenant_id) as session:
        session.execute(delete(Connection))
        platform.vault.delete(session, OAUTH_TOKEN)
