"""Changes the secret key, and seals all that the old one sealed under the new."""

import secrets

from sqlalchemy import Connection, Table, bindparam, column, select, table, tuple_, update

from pilothouse.access import sealing, tokens
from pilothouse.access.master_key import SALT_BYTES, MasterKey, stage_key, unlock
from pilothouse.access.models import VaultKey
from pilothouse.access.platform import Platform
from pilothouse.access.vault import FORMER_KEYS, Vault
from pilothouse.core.database import NO_TENANT
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.upkeep.backup.auditing import add_entry
from pilothouse.upkeep.backup.tables import sealed_columns

SHORTEST_KEY = 16
_AT_ONCE = 100


def rotate_key(platform: Platform, new_secret: str | None) -> int:
    """In one transaction. A key that lives in the data folder is made here if none is given. Counts the values."""
    settings, database = platform.settings, platform.database
    if settings.secret_key and not new_secret:
        raise Invalid(
            "This console's key is a setting, so the new one must come from you. Make one with `openssl rand -hex 32`, "
            "keep it, and give it as PILOTHOUSE_NEW_SECRET_KEY or with --new-key-stdin."
        )
    secret, salt = new_secret or tokens.new_token(), secrets.token_bytes(SALT_BYTES)
    if len(secret) < SHORTEST_KEY:
        raise Invalid(f"The new key needs at least {SHORTEST_KEY} characters. `openssl rand -hex 32` makes one.")
    new, columns = MasterKey(secret, salt), sealed_columns()
    with database.write(NO_TENANT) as session:
        connection = session.connection()
        take_turn(connection, "vault")
        stored = session.scalars(select(VaultKey)).one()
        if not platform.master_key.fits(stored.proof):
            raise Conflict("The key has just been rotated by someone else. Nothing more was changed.")
        if MasterKey(secret, stored.salt).fits(stored.proof):
            raise Invalid("The new key is the one in use.")
        old_keys = platform.vault.all_keys(session)
        platform.vault.delete(session, FORMER_KEYS)
        count = sum(_reseal(connection, *each, old_keys, new.derive("vault")) for each in columns)
        stored.salt, stored.proof = salt, new.derive("proof")
        session.flush()
        Vault(database, new, ()).put(session, FORMER_KEYS, " ".join(key.hex() for key in old_keys))
        add_entry(connection, "rotate_key", f"{count} sealed values")
        if not settings.secret_key:
            stage_key(settings.data_dir, secret)
    if not settings.secret_key:
        unlock(database, settings)
    return count


def _reseal(connection: Connection, described: Table, name: str, old_keys: list[bytes], new_key: bytes) -> int:
    plain = table(described.name, column(name), *(column(each.name) for each in described.primary_key))
    sealed, *place = plain.c
    page = select(sealed, *place).where(sealed.is_not(None)).order_by(*place).limit(_AT_ONCE)
    # A value that a running server has replaced meanwhile stays. It opens with a former key.
    change = update(plain).where(*(each == bindparam(f"old_{each.name}") for each in plain.c))
    count, rows = 0, connection.execute(page).all()
    while rows:
        changes = []
        for row in rows:
            if (own_key := sealing.own_key_of(row[0], old_keys)) is None:
                where = f"{described.name}.{name} at {', '.join(map(str, row[1:]))}"
                raise Invalid(f"The value in {where} does not open, so the key stays as it was. Delete that row first.")
            found = {f"old_{each.name}": value for each, value in zip(plain.c, row, strict=True)}
            changes.append(found | {name: sealing.reseal(own_key, row[0], new_key)})
        connection.execute(change, changes)
        count += len(rows)
        rows = connection.execute(page.where(tuple_(*place) > tuple(rows[-1][1:]))).all()
    return count
