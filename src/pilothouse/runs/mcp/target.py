"""How to reach a server. The whole of it is kept in the vault, and only a masked copy outside."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol
from urllib.parse import urlsplit

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.environment import CREDENTIAL_NAME, ORDINARY_VALUE, credentials_in
from pilothouse.access.models import Secret
from pilothouse.access.scrubber import MASK, Scrubber
from pilothouse.access.vault import Vault
from pilothouse.core.errors import Invalid

SHORTEST_CREDENTIAL = 8

_AUTH_SCHEME = re.compile(r"^(?:bearer|basic|token) +", re.IGNORECASE)
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.~-]{12,}")


class Target(msgspec.Struct, frozen=True):
    url: str | None = None
    command: str | None = None
    args: list[str] = []
    # Headers for a url, and variables for a command.
    values: dict[str, str] = {}
    # Its address came from a sandbox backend, and not from a tenant.
    is_sandbox: bool = False

    def credentials(self) -> set[str]:
        """What the scrubber should know. Not every value: masking LOG_LEVEL's `info` would mangle every trace."""
        found = credentials_in({str(place): text for place, text in enumerate([*self.args, *self.values.values()])})
        for name, value in self._named_values():
            value = _AUTH_SCHEME.sub("", value)
            secret_name = name.lower() in ("authorization", "cookie") or CREDENTIAL_NAME.search(name.replace("-", "_"))
            unreadable = (
                name in self.values and _RANDOM_LOOKING.fullmatch(value) and not ORDINARY_VALUE.fullmatch(value)
            )
            if len(value) >= SHORTEST_CREDENTIAL and (secret_name or unreadable):
                found.add(value)
        return found

    def masked_url(self, scrubber: Scrubber) -> str | None:
        origin = origin_of(self.url) or ""
        return self.url and origin + scrubber.scrub(Scrubber(self.credentials()).scrub(self.url[len(origin) :]))

    def _named_values(self) -> Iterator[tuple[str, str]]:
        yield from self.values.items()
        for pair in [*urlsplit(self.url or "").query.split("&"), *self.args]:
            name, *value = re.split("=|: ", pair, maxsplit=1)
            yield name, "".join(value)
        yield from ((flag, value) for flag, value in pairwise(self.args) if flag.startswith("-") and "=" not in flag)


class Holder(Protocol):
    """The row that keeps the masked copy."""

    @property
    def secret_name(self) -> str: ...

    @property
    def url(self) -> str | None: ...


def origin_of(url: str | None) -> str | None:
    return url and "://".join(urlsplit(url)[:2]).lower()


def unmasked(text: str) -> str:
    if MASK.decode() in text:
        raise Invalid(f"Type the credential again in place of {MASK.decode()}.")
    return text


def values_for(url: str | None, old: Target, given: dict[str, str | None]) -> dict[str, str]:
    """The saved values with these changes, in which None removes one."""
    if origin_of(url) != origin_of(old.url) and (kept := sorted(old.values.keys() - given.keys())):
        raise Invalid(f"A saved header goes only to the host that it was saved for. Enter {', '.join(kept)} again.")
    return {name: value for name, value in (old.values | given).items() if value is not None}


def save_target(vault: Vault, session: Session, holder: Holder, target: Target) -> None:
    forget_target(vault, session, holder)
    vault.put(session, holder.secret_name, msgspec.json.encode(target).decode(), host=origin_of(target.url))
    for number, credential in enumerate(target.credentials()):
        vault.put(session, f"{holder.secret_name}:{number}", credential, host=origin_of(target.url))


def load_target(vault: Vault, session: Session, holder: Holder) -> Target:
    return msgspec.json.decode(vault.get(session, holder.secret_name, host=origin_of(holder.url)), type=Target)


def forget_target(vault: Vault, session: Session, holder: Holder) -> None:
    for name in session.scalars(select(Secret.name).where(Secret.name.startswith(holder.secret_name))).all():
        vault.delete(session, name)
