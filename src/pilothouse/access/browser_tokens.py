"""What a browser holds: its CSRF token, and on a local console the operator's cookie."""

from starlette.requests import Request

from pilothouse.access import tokens
from pilothouse.access.actors import id_of
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Forbidden


def csrf_token(platform: Platform, caller: Caller) -> str:
    """Bound to the user. Only a page of the console's own origin can read it."""
    return platform.master_key.derive(f"csrf:{caller.tenant_id!r}:{id_of(caller.actor)}").hex()


def check_csrf(request: Request, platform: Platform, caller: Caller) -> None:
    """A write with no `Origin` and no cookie comes from a program, which no other site can have set off."""
    headers = request.headers
    if request.method in ("GET", "HEAD", "OPTIONS") or ("origin" not in headers and "cookie" not in headers):
        return
    if not tokens.matches(headers.get("x-csrf-token"), csrf_token(platform, caller)):
        raise Forbidden(
            "The CSRF token is missing or out of date. Reload the page, or send an API key.", code="invalid_csrf_token"
        )


def operator_cookie(platform: Platform) -> tuple[str, str]:
    """Its name and value. All ports of a host share cookies, so each console names its own."""
    value = platform.master_key.derive(f"operator:{platform.operator_token}").hex()
    return f"pilothouse_operator_{tokens.digest(value)[:8]}", value


def has_operator_cookie(request: Request, platform: Platform) -> bool:
    if "cookie" not in request.headers:
        return False
    name, value = operator_cookie(platform)
    return tokens.matches(request.cookies.get(name), value)
