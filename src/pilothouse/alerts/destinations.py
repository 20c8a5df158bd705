"""Where a channel may send."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pilothouse.access.network import AddressRefused, port_of
from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings

_ADDRESS = re.compile(r"(?!.*=\?)[\w!#$%&'*+/=?^`{|}~-]+(\.[\w!#$%&'*+/=?^`{|}~-]+)*@[\w-]+(\.[\w-]+)*", re.ASCII)


def why_unavailable(settings: Settings, kind: str) -> str | None:
    if kind == "mail" and settings.multi_tenant and not settings.tenant_mail:
        return "Mail is off for tenants. The console's operator can allow it with PILOTHOUSE_TENANT_MAIL."
    if kind == "mail" and not settings.smtp_url:
        return "Mail is not set up. The console's operator sets PILOTHOUSE_SMTP_URL and PILOTHOUSE_MAIL_FROM."
    return None


def checked_url(url: str | None) -> str:
    """Its form alone. The guard judges the address at each attempt, since a name's answer may change."""
    try:
        parts = urlsplit(url or "")
        port_of(parts.scheme, parts.port)
        if not (url and parts.hostname and re.fullmatch(r"[!-~]+", url)):
            raise ValueError
    except (ValueError, AddressRefused):
        raise Invalid("Give the url in full, like https://hooks.example.com/pilothouse.") from None
    if "@" in parts.netloc:
        raise Invalid("The url cannot hold a login. Put a token in its path or its query.")
    return url


def checked_addresses(given: Sequence[str] | None) -> list[str]:
    addresses = list(dict.fromkeys(filter(None, map(str.strip, given or ()))))
    if not addresses:
        raise Invalid("Give at least one mail address.")
    for address in addresses:
        if not _ADDRESS.fullmatch(address):
            raise Invalid(f"{address!r} is not a mail address. Write each like team@example.com.")
    return addresses
