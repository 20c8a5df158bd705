"""Runs the ASGI app inside a WSGI server, on an event loop of its own in each worker."""

import asyncio
from collections.abc import Iterable
from io import BytesIO
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from a2wsgi import ASGIMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

LARGEST_BODY = 64 * 1024 * 1024  # That of ingest, which takes the most.
TASK = "pilothouse.task"


def as_wsgi(app: ASGIApp) -> WSGIApplication:
    async def noting_its_task(scope: Scope, receive: Receive, send: Send) -> None:
        scope["wsgi_environ"][TASK] = asyncio.current_task()
        await app(scope, receive, send)

    bridge = cast(WSGIApplication, ASGIMiddleware(cast(Any, noting_its_task)))

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The bridge reads a body with no length as empty, and Node's exporter sends its bodies in chunks.
        if not environ.get("CONTENT_LENGTH") and environ.get("HTTP_TRANSFER_ENCODING"):
            body = environ["wsgi.input"].read(LARGEST_BODY + 1)
            environ = {**environ, "wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        try:
            yield from bridge(environ, start_response)
        except GeneratorExit:  # The client has left. The bridge would leave the app waiting to send for ever.
            if task := environ.get(TASK):
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise

    vars(application).update(app=app)  # For a sandbox's manifest, which looks for the console.
    return application
