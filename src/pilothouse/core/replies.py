"""Replies for the routes that carry many rows."""

from typing import Any

import msgspec
from starlette.responses import Response

_encode = msgspec.json.Encoder().encode


def json_reply(content: Any, status: int = 200) -> Response:
    """Skips the check against the route's `response_model`, which costs more than the read. Tests make it instead."""
    return Response(_encode(content), status, media_type="application/json")
