"""Runs the ASGI app inside a WSGI server, on an event loop of its own in each worker."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from a2wsgi import ASGIMiddleware
from starlette.types import ASGIApp

LARGEST_BODY = 64 * 1024 * 1024  # That of ingest, which takes the most.


def as_wsgi(app: ASGIApp) -> WSGIApplication:
    bridge = cast(WSGIApplication, ASGIMiddleware(cast(Any, app)))

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The bridge reads a body with no length as empty, and Node's exporter sends its bodies in chunks.
        if not environ.get("CONTENT_LENGTH") and environ.get("HTTP_TRANSFER_ENCODING"):
            body = environ["wsgi.input"].read(LARGEST_BODY + 1)
            environ = {**environ, "wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        return bridge(environ, start_response)

    return application
