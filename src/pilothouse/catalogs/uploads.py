"""Lets a route that takes JSON take a form with a file too."""

import json
import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi.routing import APIRoute
from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message

from pilothouse.core.errors import BadRequest
from pilothouse.scoring.suites.limits import LARGEST_DOCUMENT
from pilothouse.scoring.suites.reading import decoded

_FILE = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}
TAKES_A_FILE = {"requestBody": {"content": {"multipart/form-data": {"schema": _FILE}}}}


class FormAsJson(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_either(request: Request) -> Response:
            kind = request.headers.get("content-type", "").lower()
            is_form = self.body_field and kind.startswith(("multipart/", "application/x-www-form"))
            return await handle(await _as_json(request) if is_form else request)

        return handle_either


async def _as_json(request: Request) -> Request:
    fields: dict[str, Any] = {}
    async with request.form(max_files=1, max_fields=20, max_part_size=2 * LARGEST_DOCUMENT) as form:
        for name, value in form.multi_items():
            if not isinstance(value, UploadFile):
                fields |= {name: value} if value else {}
            elif name not in ("file", "document"):
                raise BadRequest("Send the catalog in the field `file`.")
            elif (data := await value.read()) or value.filename:
                path = re.split(r"[/\\]", value.filename or "")[-1]
                fields |= {"document": decoded(data), "source_kind": "upload", "source_path": path or None}

    async def receive() -> Message:
        return {"type": "http.request", "body": json.dumps(fields).encode()}

    headers = [(name, value) for name, value in request.scope["headers"] if not name.startswith(b"content-")]
    return Request({**request.scope, "headers": [*headers, (b"content-type", b"application/json")]}, receive)
