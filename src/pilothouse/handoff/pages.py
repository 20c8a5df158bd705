"""The SDK and the embedded viewer. They hold nothing of a run, so they need no sign-in."""

import re

from fastapi import APIRouter, Request, Response
from starlette.responses import HTMLResponse

from pilothouse.core.errors import NotFound
from pilothouse.core.requests import is_wsgi
from pilothouse.core.static import ASSET_NAME, STATIC, static_file
from pilothouse.handoff.admission import origins_of
from pilothouse.handoff.feature import HandoffDep

router = APIRouter(prefix="/browser", include_in_schema=False)

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors {}"
)
FOR_OTHER_ORIGINS = {"Cross-Origin-Resource-Policy": "cross-origin"}
# Its address outlives a release.
SDK_HEADERS = {**FOR_OTHER_ORIGINS, "Access-Control-Allow-Origin": "*", "Cache-Control": "public, max-age=300"}


@router.get("/sdk.js")
def read_sdk(request: Request) -> Response:
    return static_file(request, "browser/sdk.js", SDK_HEADERS)


@router.get("/sdk.d.ts")
def read_sdk_types(request: Request) -> Response:
    return static_file(request, "browser/sdk.d.ts", SDK_HEADERS)


@router.get("/assets/{name}")
def read_viewer_asset(request: Request, name: str) -> Response:
    if not re.fullmatch(ASSET_NAME, name, re.ASCII):
        raise NotFound("The viewer has no such file.")
    return static_file(request, f"browser/assets/{name}", {"Cache-Control": "public, max-age=31536000, immutable"})


@router.get("/view/{access_id}")
def show_viewer(request: Request, handoff: HandoffDep, access_id: str) -> Response:
    """A grant that has ended can still be framed, so that its viewer can say why. An unknown one has no origins."""
    try:
        page = (STATIC / "browser/view/index.html").read_text("utf-8")
    except FileNotFoundError:
        raise NotFound("The viewer is not built. Run `make web`.") from None
    if is_wsgi(request):
        page = page.replace('data-transport="websocket"', 'data-transport="polling"')
    ancestors = " ".join(origins_of(handoff.runs.platform.database, access_id) or ["'none'"])
    return HTMLResponse(page, headers={**FOR_OTHER_ORIGINS, "Content-Security-Policy": POLICY.format(ancestors)})
