"""Headers that every reply carries, unless its route has set its own."""

import re

from starlette.types import Message, Send


def page_policy(style_nonce: str | None = None, forms: str = "'self'") -> str:
    styles = f"'self' 'nonce-{style_nonce}'" if style_nonce else "'self'"
    return (
        f"default-src 'none'; script-src 'self'; style-src {styles}; img-src 'self' data: blob:; font-src 'self'; "
        f"connect-src 'self'; frame-src 'self'; base-uri 'self'; form-action {forms}; frame-ancestors 'none'"
    )


def player_policy(script_nonce: str) -> str:
    """A replayed page inherits it, so it has only the styles, images and fonts that were recorded with it."""
    return (
        f"default-src 'none'; script-src 'nonce-{script_nonce}'; style-src 'unsafe-inline'; img-src data:; "
        "font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )


DEFAULTS = {
    b"content-security-policy": page_policy().encode(),
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"DENY",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cross-origin-opener-policy": b"same-origin-allow-popups",
    b"permissions-policy": b"camera=(), microphone=(), geolocation=(), payment=(), usb=()",
    b"cache-control": b"no-store",
}
WITH_HSTS = DEFAULTS | {b"strict-transport-security": b"max-age=31536000"}


def default_headers(public_url: str | None, prefix: str) -> dict[bytes, bytes]:
    """HSTS binds a whole host, so it is sent only where the console has one to itself."""
    return WITH_HSTS if not prefix and re.fullmatch("https://[^:/]+", public_url or "") else DEFAULTS


def with_headers(send: Send, defaults: dict[bytes, bytes]) -> Send:
    async def guarded(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = list(message.get("headers", ()))
            present = {name for name, _ in headers}
            if b"content-security-policy" in present and _names_who_may_frame(headers):
                present.add(b"x-frame-options")  # It has no way to name an origin.
            message["headers"] = headers + [header for header in defaults.items() if header[0] not in present]
        await send(message)

    return guarded


def _names_who_may_frame(headers: list[tuple[bytes, bytes]]) -> bool:
    policy = dict(headers)[b"content-security-policy"]
    return b"frame-ancestors" in policy and b"frame-ancestors 'none'" not in policy
