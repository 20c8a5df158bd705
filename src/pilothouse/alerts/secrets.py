"""A channel's part of the vault: its URL, and the secrets that sign its messages."""

from datetime import timedelta
from urllib.parse import urlsplit

from sqlalchemy.orm import Session

from pilothouse.access.vault import UNMASKED, Vault
from pilothouse.alerts.forms.webhook import new_signing_secret
from pilothouse.alerts.models import Channel
from pilothouse.core.database import now

OLD_SECRET_SIGNS_FOR = timedelta(days=1)
# A URL with less than this after its host holds no token, and masking it would hide the site's other addresses.
_SHORTEST_TOKEN = 16


def save_url(vault: Vault, session: Session, channel: Channel, url: str) -> None:
    parts = urlsplit(url)
    _forget(vault, session, channel, "url")
    channel.host = parts.netloc.lower()
    is_plain = len(parts.path + parts.query) < _SHORTEST_TOKEN
    vault.put(session, _name(channel, "url") + UNMASKED * is_plain, url, host=channel.host)


def url_of(vault: Vault, session: Session, channel: Channel) -> str:
    name = min(vault.names(session, _name(channel, "url")), default=_name(channel, "url"))
    return vault.get(session, name, host=channel.host)


def renew_signing_secret(vault: Vault, session: Session, channel: Channel) -> str:
    if vault.names(session, name := _name(channel, "signing")):
        vault.put(session, _name(channel, "old"), vault.get(session, name))
        channel.old_secret_until = now() + OLD_SECRET_SIGNS_FOR
    vault.put(session, name, secret := new_signing_secret())
    return secret


def signing_secrets(vault: Vault, session: Session, channel: Channel) -> list[str]:
    has_old = channel.old_secret_until and channel.old_secret_until > now()
    return [vault.get(session, _name(channel, part)) for part in (["signing", "old"] if has_old else ["signing"])]


def forget_secrets(vault: Vault, session: Session, channel: Channel) -> None:
    _forget(vault, session, channel, "")


def _forget(vault: Vault, session: Session, channel: Channel, part: str) -> None:
    for name in vault.names(session, _name(channel, part)):
        vault.delete(session, name)


def _name(channel: Channel, part: str) -> str:
    return f"alert_channel/{channel.id}/{part}"
