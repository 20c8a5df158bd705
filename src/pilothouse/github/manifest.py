"""Registering the App from a manifest. Its credentials are shown once, and the console keeps none of them."""

import secrets
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from starlette.responses import HTMLResponse

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.github.client import GitHub
from pilothouse.github.hosts import APP_SETTINGS, unset, web_url

PERMISSIONS = {"contents": "write", "pull_requests": "write", "metadata": "read", "members": "read"}


def require_creating(platform: Platform, caller: Caller) -> None:
    caller.require("manage_github")
    if platform.settings.multi_tenant:
        raise Invalid("A console with tenants has one App for all, which its operator registers.", code="not_offered")


def offers_creating(settings: Settings) -> bool:
    return not settings.multi_tenant and bool(unset(settings, APP_SETTINGS))


def form_targets(settings: Settings) -> list[str]:
    """Where the web app may post a form. A manifest reaches GitHub in no other way."""
    return [web_url(settings, "")] if offers_creating(settings) else []


def manifest_of(console_url: str, redirect_url: str, callback_url: str) -> dict[str, Any]:
    return {
        "name": f"Pilothouse {secrets.token_hex(3)}",  # Each App on a GitHub needs a name of its own.
        "description": "Checks out repositories into sandboxes, and opens draft pull requests.",
        "url": console_url,
        "redirect_url": redirect_url,
        "callback_urls": [callback_url],
        "request_oauth_on_install": True,
        "setup_on_update": True,
        "public": False,
        "default_permissions": PERMISSIONS,
    }


def registration_url(settings: Settings, organization: str | None, state: str) -> str:
    owner = f"organizations/{organization}/" if organization else ""
    return web_url(settings, f"{owner}settings/apps/new?state={state}")


def convert(platform: Platform, caller: Caller, code: str) -> dict[str, Any]:
    require_creating(platform, caller)
    app: dict[str, Any] = GitHub(platform.settings).post(f"/app-manifests/{quote(code, safe='')}/conversions")
    return app


def credentials_page(app: dict[str, Any], back_url: str) -> HTMLResponse:
    """Apart from the web app, whose tabs are recorded, and with no script."""
    import jinja2

    values = [app["id"], app["slug"], app["client_id"], app["client_secret"], app["pem"].strip().replace("\n", "\\n")]
    lines = [f"export PILOTHOUSE_{name.upper()}='{value}'" for name, value in zip(APP_SETTINGS, values, strict=True)]
    template = jinja2.Template((files("pilothouse.github") / "created.html").read_text("utf-8"), autoescape=True)
    nonce = secrets.token_urlsafe(16)
    policy = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    page = template.render(app=app, lines="\n".join(lines), back_url=back_url, nonce=nonce)
    return HTMLResponse(page, headers={"Content-Security-Policy": policy})
