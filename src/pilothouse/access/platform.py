"""The services that every feature shares, opened once for a console."""

import logging
import os
from dataclasses import dataclass

from pydantic import SecretStr

from pilothouse.access import tokens
from pilothouse.access.audit.writing import join_command
from pilothouse.access.caller import Caller
from pilothouse.access.environment import credentials_in
from pilothouse.access.hooks import Hooks, LocalOnly
from pilothouse.access.keyring import Keyring
from pilothouse.access.master_key import MasterKey, unlock
from pilothouse.access.members.directory import Directory
from pilothouse.access.members.hooking import with_members
from pilothouse.access.policy import Policy
from pilothouse.access.vault import Vault
from pilothouse.core.blobs import Blobs, open_blobs
from pilothouse.core.data_dir import OPERATOR_TOKEN_FILE, keep_secret, prepare_data_dir
from pilothouse.core.database import DEFAULT_TENANT, Database
from pilothouse.core.engines import database_url
from pilothouse.core.errors import Misconfigured
from pilothouse.core.events import Events
from pilothouse.core.job_recovery import witness_if_new
from pilothouse.core.jobs import Jobs
from pilothouse.core.settings import Settings
from pilothouse.llm.environment import lent_hosts

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True, repr=False)
class Platform:
    settings: Settings
    hooks: Hooks
    policy: Policy
    database: Database
    events: Events
    blobs: Blobs
    jobs: Jobs
    master_key: MasterKey
    vault: Vault
    keyring: Keyring
    directory: Directory
    operator_token: str | None  # Only a local console has one.

    def own_caller(self, tenant_id: str = DEFAULT_TENANT, label: str | None = None) -> Caller:
        """For the host's own code and the command line, which hold the database and so need nobody's permission."""
        hooks = self.hooks
        unchecked = Hooks(auth=hooks.auth, quota_checker=hooks.quota_checker, usage_recorder=hooks.usage_recorder)
        if not tenant_id.strip():
            raise Misconfigured("A tenant's id cannot be blank.")
        typed_by = join_command(self)
        return Caller(Policy(unchecked, self.settings.multi_tenant), tenant_id, label=label or typed_by)

    def close(self) -> None:
        self.jobs.close()
        self.keyring.close()
        self.database.close()


def open_platform(settings: Settings, hooks: Hooks) -> Platform:
    """Migrates the database and checks the secret key. Leaves no connection open and starts no thread."""
    database = Database(database_url(settings))
    _check_setup(settings, hooks)
    prepare_data_dir(settings.data_dir)
    try:
        database.migrate()
        master_key = unlock(database, settings)
        witness_if_new(database)
        directory = Directory(database, settings)
        hooks = with_members(hooks, settings, directory)
    finally:
        database.close()
    policy = Policy(hooks, settings.multi_tenant)
    return Platform(
        settings=settings,
        hooks=hooks,
        policy=policy,
        database=database,
        events=Events(database),
        blobs=open_blobs(settings),
        jobs=Jobs(database, settings),
        master_key=master_key,
        vault=Vault(database, master_key, _credentials(settings)),
        keyring=Keyring(database, directory),
        directory=directory,
        operator_token=_operator_token(settings) if policy.is_local else None,
    )


def can_be_local(settings: Settings) -> bool:
    return settings.uses_sqlite and not settings.public_url and not settings.multi_tenant


def _check_setup(settings: Settings, hooks: Hooks) -> None:
    if not settings.uses_sqlite and not settings.secret_key:
        raise Misconfigured(
            "On PostgreSQL, set PILOTHOUSE_SECRET_KEY to the same value on every server. "
            "`openssl rand -hex 32` makes one."
        )
    if isinstance(hooks.auth, LocalOnly) and not can_be_local(settings):
        raise Misconfigured(
            "LocalOnly() is for one person on SQLite, with no public URL and no tenants. "
            "Pass your app's own check as auth."
        )
    if hooks.tenant_resolver and not settings.multi_tenant:
        raise Misconfigured("A tenant_resolver needs multi_tenant=True.")
    if settings.multi_tenant and callable(hooks.auth) and not hooks.tenant_resolver:
        raise Misconfigured("multi_tenant needs a tenant_resolver, which gives a signed-in user's tenant.")
    if settings.multi_tenant and callable(hooks.auth) and not hooks.permission_checker:
        logger.warning("multi_tenant is on with no permission_checker: every member may manage their tenant.")


def _operator_token(settings: Settings) -> str:
    if settings.operator_token:
        return settings.operator_token.get_secret_value()
    return keep_secret(settings.data_dir / OPERATOR_TOKEN_FILE, tokens.new_token())


def _credentials(settings: Settings) -> set[str]:
    """Those of the environment, and of the settings that are kept out of a `repr`."""
    given = {name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)}
    given |= {name: value for name, value in settings if value and not Settings.model_fields[name].repr}
    lent = {host.api_key for host in lent_hosts().values() if host.api_key}
    return lent | credentials_in(os.environ) | credentials_in(given)
