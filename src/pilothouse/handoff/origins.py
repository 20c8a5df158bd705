"""The origins of the dashboards that may use a grant."""

import re

from pilothouse.core.addresses import is_loopback

_ORIGIN = re.compile(r"(https?)://((?:[a-z0-9_-]{1,63}\.){0,20}[a-z0-9_-]{1,63}|\[[0-9a-f:]{2,39}\])(?::([0-9]{1,5}))?")
_USUAL_PORTS = {"http": 80, "https": 443}


def exact_origin(given: str) -> str:
    """As a browser writes it. Its few characters are safe in a header."""
    parts = _ORIGIN.fullmatch(given.lower()) if given.isascii() else None
    if parts is None or not 0 < (port := int(parts[3] or _USUAL_PORTS[parts[1]])) < 2**16:
        raise ValueError("Give an exact origin such as https://dashboard.example.com, with no path, slash or wildcard")
    scheme, host = parts[1], parts[2]
    if scheme == "http" and not is_loopback(host.strip("[]")):
        raise ValueError("Use https, since plain http is for loopback hosts only")
    return f"{scheme}://{host}" if port == _USUAL_PORTS[scheme] else f"{scheme}://{host}:{port}"
