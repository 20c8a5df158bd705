"""Where a request found the console."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

if TYPE_CHECKING:  # A host imports this file as it starts, and should not pay for the library.
    from starlette.requests import HTTPConnection

# In a scope: where a host app has mounted the console. Unlike `root_path`, it owes nothing to the public URL.
HOST_MOUNT = "pilothouse.host_mount"


def route_path(request: HTTPConnection) -> str:
    return str(request.scope["path"].removeprefix(request.scope["root_path"]))


def prefix(request: HTTPConnection) -> str:
    """Empty, or like `/pilothouse`. It is percent-encoded, and so is safe in a header or an attribute."""
    return quote(request.scope["root_path"])


def base_url(request: HTTPConnection, public_url: str | None) -> str:
    origin = urlsplit(public_url) if public_url else request.url
    return f"{origin.scheme}://{origin.netloc}{prefix(request)}"


def is_wsgi(request: HTTPConnection) -> bool:
    return "wsgi_environ" in request.scope
