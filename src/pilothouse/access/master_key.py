"""The key that the vault's encryption and the console's signatures derive from."""

import hashlib
import hmac
import secrets
from pathlib import Path

from sqlalchemy import Connection, select

from pilothouse.access import tokens
from pilothouse.access.models import VaultKey
from pilothouse.core.data_dir import keep_secret, read_secret, sync_folder
from pilothouse.core.database import NO_TENANT, Database, table_of
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Misconfigured
from pilothouse.core.settings import Settings

KEY_FILE = "secret_key"
# A new key waits here while the database changes over, so that after a crash one of the two files fits.
_NEXT_KEY_FILE = "secret_key.next"
SALT_BYTES = 16


class MasterKey:
    def __init__(self, secret: str, salt: bytes) -> None:
        # Stretched, because a person may have chosen it.
        self._key = hashlib.scrypt(secret.encode(), salt=salt, n=2**14, r=8, p=1, dklen=32)

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._key, purpose.encode(), "sha256")

    def fits(self, proof: bytes) -> bool:
        return hmac.compare_digest(proof, self.derive("proof"))


def unlock(database: Database, settings: Settings) -> MasterKey:
    """The first start records which key is in use, and later ones refuse any other."""
    with database.write(NO_TENANT) as session:
        take_turn(session.connection(), "vault")
        stored = session.scalar(select(VaultKey))
        if stored and not settings.secret_key:
            _finish_change_of_key(settings.data_dir, stored)
        salt = stored.salt if stored else secrets.token_bytes(SALT_BYTES)
        key = MasterKey(secret_of(settings, first_start=stored is None), salt)
        if stored is None:
            session.add(VaultKey(salt=salt, proof=key.derive("proof")))
        elif not key.fits(stored.proof):
            raise Misconfigured(
                "The secret key is not the one that this database was set up with, or last rotated to. "
                "Set PILOTHOUSE_SECRET_KEY to that one, or unset it if that one is in the data folder."
            )
    return key


def is_in_use(connection: Connection, key: MasterKey) -> bool:
    return key.fits(connection.execute(select(table_of(VaultKey).c.proof)).scalar_one())


def stage_key(data_dir: Path, secret: str) -> None:
    """Call it in the transaction that makes this the database's key. `unlock` then puts it in its place."""
    (data_dir / _NEXT_KEY_FILE).unlink(missing_ok=True)
    keep_secret(data_dir / _NEXT_KEY_FILE, secret)


def _finish_change_of_key(data_dir: Path, stored: VaultKey) -> None:
    staged = data_dir / _NEXT_KEY_FILE
    if staged.exists() and MasterKey(read_secret(staged), stored.salt).fits(stored.proof):
        staged.replace(data_dir / KEY_FILE)
        sync_folder(data_dir)


def secret_of(settings: Settings, *, first_start: bool) -> str:
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    path = settings.data_dir / KEY_FILE
    if not first_start and not path.exists():
        raise Misconfigured(
            f"This database has a secret key, but {path} is missing. Restore it, or set PILOTHOUSE_SECRET_KEY."
        )
    return keep_secret(path, tokens.new_token())
