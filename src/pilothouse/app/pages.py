"""The web app: its hashed assets, the frame that replays pages, and its one page for every path that no route has."""

import html
import json
import re
import secrets

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import Receive, Scope, Send

from pilothouse.access.authentication import PLATFORM
from pilothouse.access.members.links import JOIN_PAGE
from pilothouse.access.platform import Platform
from pilothouse.app.headers import page_policy, player_policy
from pilothouse.core.errors import NotFound, Overloaded, PilothouseError, Unauthorized
from pilothouse.core.requests import prefix, route_path
from pilothouse.core.static import ASSET_NAME, STATIC, static_file
from pilothouse.github.manifest import form_targets

FOR_PROGRAMS = ("/api/", "/v1/", "/mcp/", "/browser/", "/healthz/", "/openapi.json/", "/.well-known/")
ASSET = re.compile(f"/assets/{ASSET_NAME}", re.ASCII)
ROOT = re.compile('<div id="root">.*</noscript>', re.DOTALL)
ASSET_HEADERS = {"Cache-Control": "private, max-age=31536000, immutable"}
NOTICE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title} · Pilothouse</title>
<style nonce="{nonce}">
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 34rem; margin: 20vh auto; padding: 0 1rem }}
h1 {{ font-size: 1.25rem }}
</style>
<main><h1>{title}</h1><p>{text}</p></main>
</html>
"""


def is_page(request: Request) -> bool:
    return request.method in ("GET", "HEAD") and not f"{route_path(request)}/".startswith(FOR_PROGRAMS)


def is_sign_in_page(request: Request) -> bool:
    """The page that a link opens, and the files that it and the sign-in form are made of."""
    path = route_path(request)
    return is_page(request) and (path == JOIN_PAGE or (bool(ASSET.fullmatch(path)) and (STATIC / path[1:]).is_file()))


async def serve_web_app(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope)
    path = route_path(request)
    if is_page(request) and ASSET.fullmatch(path):
        response = await to_thread.run_sync(static_file, request, path.lstrip("/"), ASSET_HEADERS)
    elif is_page(request) and path == "/session_player":
        response = await to_thread.run_sync(_player)
    elif is_page(request) and path == JOIN_PAGE and scope[PLATFORM].policy.has_members:
        response = await to_thread.run_sync(sign_in_page, request, 200)
    elif is_page(request) and not f"{path}/".startswith(("/assets/", "/console/")):
        response = await to_thread.run_sync(_index, request)
    else:
        raise NotFound("Nothing is at this path. /openapi.json lists the routes.", code="no_such_route")
    await response(scope, receive, send)


def refusal_page(request: Request, error: PilothouseError) -> Response:
    platform: Platform = request.scope[PLATFORM]
    if not isinstance(error, Unauthorized):
        return _notice("This page cannot be shown", error.message, error.status, error.headers)
    if platform.policy.has_members and not platform.policy.is_local:
        return sign_in_page(request, 401)
    if platform.settings.sign_in_path:
        return RedirectResponse(platform.settings.sign_in_path, status_code=302)
    if callable(platform.hooks.auth):
        text = "Your session has expired, or you have not signed in. Sign in to the app, then reload this page."
        return _notice("Sign in to continue", text, 401, error.headers)
    return _notice("This console takes API keys only", error.message, 401, error.headers)


def sign_in_page(request: Request, status: int, problem: str | None = None) -> Response:
    """It stands at the address that was asked for, so that signing in leads there."""
    platform: Platform = request.scope[PLATFORM]
    settings = platform.settings
    if not (STATIC / "index.html").exists():
        return _notice("The web app is not built", problem or "Run `make web` to sign in.", status, {})
    try:
        has_no_members = platform.directory.is_empty()
    except Overloaded as error:
        return refusal_page(request, error)
    ways = {"password": settings.password_sign_in, "provider": settings.oidc_name if settings.oidc_issuer else None}
    facts = html.escape(json.dumps(ways | {"hasNoMembers": has_no_members, "problem": problem}))
    root = f'<div id="root" data-sign-in="{facts}"></div><noscript><p>Signing in needs JavaScript.</p></noscript>'
    return _index(request, status, root)


def _index(request: Request, status: int = 200, root: str | None = None) -> Response:
    try:
        page = (STATIC / "index.html").read_text("utf-8")
    except FileNotFoundError:
        return _notice("The web app is not built", "Run `make web`, or use the plain pages under /console.", 503, {})
    nonce = secrets.token_urlsafe(16)
    page = page.replace("__CSP_NONCE__", nonce).replace('<base href="/"', f'<base href="{prefix(request)}/"', 1)
    if root:
        page = ROOT.sub(lambda _: root, page, 1)
    forms = " ".join(["'self'", *form_targets(request.scope[PLATFORM].settings)])
    return HTMLResponse(page, status, headers={"Content-Security-Policy": page_policy(nonce, forms)})


def _player() -> Response:
    try:
        page = (STATIC / "session_player.html").read_text("utf-8")
    except FileNotFoundError:
        raise NotFound("The player is not built. Run `make web`.") from None
    nonce = secrets.token_urlsafe(16)
    headers = {"Content-Security-Policy": player_policy(nonce), "X-Frame-Options": "SAMEORIGIN"}
    return HTMLResponse(page.replace("__CSP_NONCE__", nonce), headers=headers)


def _notice(title: str, text: str, status: int, headers: dict[str, str]) -> Response:
    nonce = secrets.token_urlsafe(16)
    page = NOTICE.format(title=title, nonce=nonce, text=re.sub("`(.+?)`", r"<code>\1</code>", html.escape(text)))
    return HTMLResponse(page, status, {**headers, "Content-Security-Policy": page_policy(nonce)})
