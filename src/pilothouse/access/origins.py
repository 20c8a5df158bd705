"""Checks on where a request comes from, which keep other sites and other machines from borrowing a browser."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from pilothouse.core.addresses import is_loopback
from pilothouse.core.errors import Forbidden

PROXY_HEADERS = frozenset(
    [b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip"]
)
HOW_TO_SHARE = "To share it, give it a public URL and members, or mount it behind your app's sign-in."


def check_local(request: HTTPConnection) -> None:
    if not is_loopback(_peer(request)):
        raise Forbidden(f"This console answers only its own machine. {HOW_TO_SHARE}", code="not_local")
    if any(name in PROXY_HEADERS for name, _ in request.scope["headers"]):
        raise Forbidden(f"This console refuses requests through a proxy. {HOW_TO_SHARE}", code="forwarded")


def check_host(request: HTTPConnection, public_url: str | None) -> None:
    """A page on another site can point its own name at this server, but the name then shows in `Host`."""
    host = request.headers.get("host", "").lower()
    if is_loopback(_without_port(host)):
        return
    if public_url is None:
        raise Forbidden(f"Reach this console as localhost or 127.0.0.1. {HOW_TO_SHARE}", code="host_not_allowed")
    if _without_port(host) != urlsplit(public_url).hostname:
        raise Forbidden(f"Reach this console at {public_url}.", code="host_not_allowed")


def is_own_origin(request: HTTPConnection, public_url: str | None) -> bool:
    """True too of a program, which sends none."""
    origin = request.headers.get("origin", "").lower()
    if not origin or origin.partition("://")[2] == request.headers.get("host", "").lower():
        return True
    return public_url is not None and f"{public_url}/".startswith(f"{origin}/")


def check_origin(request: HTTPConnection, public_url: str | None) -> None:
    if not is_own_origin(request, public_url):
        raise Forbidden(
            "This request comes from a page of another site. Behind a proxy that changes Host, set the public URL.",
            code="origin_not_allowed",
        )


def _peer(request: HTTPConnection) -> str:
    if environ := request.scope.get("wsgi_environ"):
        return str(environ.get("REMOTE_ADDR", ""))
    return request.client.host if request.client else ""


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
