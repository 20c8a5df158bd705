"""The secret key of a backup: finding the right one, or doing without it and all that it sealed."""

from pathlib import Path

from sqlalchemy import Connection, text

from pilothouse.access.master_key import KEY_FILE, MasterKey, stage_key
from pilothouse.core.data_dir import read_secret
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.core.settings import Settings
from pilothouse.upkeep.backup.archive import Header
from pilothouse.upkeep.backup.tables import sealed_columns

_WITHOUT = "If it is lost, --without-secrets restores everything else."
# Rows that are of no use without their secret. The pages then ask for it again, as on a new console.
_HOLDERS = {
    "provider key": "pilothouse_provider_keys WHERE key_hint IS NOT NULL",
    "MCP server": "pilothouse_mcp_servers",
    "agent target": "pilothouse_agent_targets",
    "project secret": "pilothouse_project_secrets WHERE source = 'value'",
    "GitHub connection": "pilothouse_github_connections",
    "alert channel": "pilothouse_alert_channels WHERE host IS NOT NULL",
}


def key_of(header: Header, settings: Settings, key_file: Path | None = None) -> str:
    def fits(secret: str) -> bool:
        return MasterKey(secret, header.salt).fits(header.proof)

    if settings.secret_key:  # The console would start with this one, whatever else fits.
        if not fits(secret := settings.secret_key.get_secret_value()):
            raise Invalid(f"PILOTHOUSE_SECRET_KEY is not the key that the console had at this backup. {_WITHOUT}")
        return secret
    path = key_file or settings.data_dir / KEY_FILE
    if header.secret_key and not key_file and fits(header.secret_key):
        return header.secret_key
    if not key_file and not path.exists():
        raise Invalid(
            "This needs the console's secret key. Set PILOTHOUSE_SECRET_KEY, or give the `secret_key` file "
            f"of its data folder as --key-file. {_WITHOUT}"
        )
    try:
        if fits(secret := read_secret(path)):
            return secret
    except UnicodeDecodeError:
        pass
    raise Invalid(f"{path} does not hold the key that the console had at this backup. {_WITHOUT}")


def keep_key(settings: Settings, secret: str) -> None:
    """In the data folder. A key that is there already is never lost, as another database may depend on it."""
    path = settings.data_dir / KEY_FILE
    if path.exists() and read_secret(path) != secret:
        if settings.database_url:
            raise Conflict(f"{path} holds another console's key. Choose another data folder.")
        path.replace(path.with_suffix(".before-restore"))
    stage_key(settings.data_dir, secret)


def drop_secrets(connection: Connection) -> dict[str, int]:
    """The first start then takes a new key. Counts what must be entered again."""
    counts = {name: connection.execute(text(f"DELETE FROM {rows}")).rowcount for name, rows in _HOLDERS.items()}
    channels = "SELECT id FROM pilothouse_alert_channels"
    connection.execute(text(f"DELETE FROM pilothouse_subscriptions WHERE channel_id NOT IN ({channels})"))
    for table, name in sealed_columns():
        can_be_blank = table.c[name].nullable
        connection.execute(
            text(f"UPDATE {table.name} SET {name} = NULL" if can_be_blank else f"DELETE FROM {table.name}")
        )
    connection.execute(text("DELETE FROM pilothouse_vault_keys"))
    return {name: count for name, count in counts.items() if count}
