"""The files that the web app's build leaves in the package."""

import gzip
from functools import lru_cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from pilothouse.core.errors import NotFound

STATIC = Path(__file__).parents[1] / "app" / "static"
ASSET_NAME = r"\w[\w.-]{0,200}\.\w+"
# Not `mimetypes`, which takes its answers from the machine, and some machines call JavaScript plain text.
MEDIA_TYPES = {
    ".js": "text/javascript",
    ".ts": "text/plain",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}


def static_file(request: Request, path: str, headers: dict[str, str]) -> Response:
    """It blocks, and trusts `path`."""
    file, headers = STATIC / path, {**headers, "Vary": "Accept-Encoding"}
    if not file.is_file():
        raise NotFound("This file is not part of the running version. Reload the page.")
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_gzipped(file), 200, {**headers, "Content-Encoding": "gzip"}, MEDIA_TYPES.get(file.suffix))
    return Response(file.read_bytes(), 200, headers, MEDIA_TYPES.get(file.suffix))


@lru_cache(maxsize=256)
def _gzipped(file: Path) -> bytes:
    return gzip.compress(file.read_bytes(), 6)
