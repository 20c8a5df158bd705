"""The key that the vault's encryption and the console's signatures derive from."""

import hashlib
import hmac
import secrets

from sqlalchemy import select

from pilothouse.access import tokens
from pilothouse.access.models import VaultKey
from pilothouse.core.data_dir import keep_secret
from pilothouse.core.database import NO_TENANT, Database
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Misconfigured
from pilothouse.core.settings import Settings


class MasterKey:
    def __init__(self, secret: str, salt: bytes) -> None:
        # Stretched, because a person may have chosen it.
        self._key = hashlib.scrypt(secret.encode(), salt=salt, n=2**14, r=8, p=1, dklen=32)

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._key, purpose.encode(), "sha256")


def unlock(database: Database, settings: Settings) -> MasterKey:
    """The first start records which key is in use, and later ones refuse any other."""
    with database.write(NO_TENANT) as session:
        take_turn(session.connection(), "vault")
        stored = session.scalar(select(VaultKey))
        salt = stored.salt if stored else secrets.token_bytes(16)
        key = MasterKey(_secret(settings, first_start=stored is None), salt)
        if stored is None:
            session.add(VaultKey(salt=salt, proof=key.derive("proof")))
        elif not hmac.compare_digest(stored.proof, key.derive("proof")):
            raise Misconfigured(
                "The secret key is not the one that this database was set up with. "
                "Set PILOTHOUSE_SECRET_KEY to the original, or unset it if the original is in the data folder."
            )
    return key


def _secret(settings: Settings, *, first_start: bool) -> str:
    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    path = settings.data_dir / "secret_key"
    if not first_start and not path.exists():
        raise Misconfigured(
            f"This database has a secret key, but {path} is missing. Restore it, or set PILOTHOUSE_SECRET_KEY."
        )
    return keep_secret(path, tokens.new_token())
