"""The origin that a browser is pinned to."""

from urllib.parse import urlsplit

from pilothouse.access.network import DEFAULT_PORTS


def origin_of(url: str) -> str | None:
    """As a browser writes it. None unless it is a plain http or https address, which every parser reads alike."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname or "\\" in parts.netloc:
        return None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[parts.scheme]) else f":{port}")


def address_of(origin: str) -> str:
    """`host:port`, as the guard takes it."""
    parts = urlsplit(origin)
    return parts.netloc if parts.port else f"{parts.netloc}:{DEFAULT_PORTS[parts.scheme]}"
