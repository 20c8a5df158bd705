"""Turns whatever was raised into `{error, code}`. Only our own errors speak for themselves."""

import logging
import traceback

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilothouse.access.authentication import PLATFORM
from pilothouse.core.errors import (
    BadRequest,
    Invalid,
    MethodNotAllowed,
    PilothouseError,
    TooLarge,
    UnsupportedMedia,
    describe_problem,
)
from pilothouse.core.outages import DiskFull, Outage, is_disk_full
from pilothouse.core.requests import route_path
from pilothouse.core.text import storable
from pilothouse.scoring.scenarios import ScoringError

logger = logging.getLogger(__name__)

MOST_PROBLEMS = 20


async def error_response(request: Request, raised: Exception) -> Response:
    error = as_our_error(request, raised)
    return JSONResponse(error.body(), error.status, error.headers)


def as_our_error(request: Request, raised: Exception) -> PilothouseError:
    match raised:
        case Outage() if raised.__cause__:
            # An outage fails every request alike, and a traceback for each would bury the log.
            cause = getattr(raised.__cause__, "orig", raised.__cause__)
            _log(request, cause, in_brief=True)
            return raised
        case PilothouseError():
            if raised.status >= 500 and raised.__cause__:
                _log(request, raised.__cause__)
            return raised
        case OSError() if is_disk_full(raised):
            _log(request, raised, in_brief=True)
            return DiskFull()
        case ScoringError():
            return Invalid(storable(str(raised)))
        case RequestValidationError():
            return _from_validation(raised)
        case HTTPException(status_code=405):
            message = f"This path does not take {request.method}. /openapi.json lists the routes."
            return MethodNotAllowed(message, headers=raised.headers)
        case HTTPException(status_code=413):
            return TooLarge(raised.detail)
        case HTTPException(status_code=400):
            return BadRequest("The body could not be read. Send JSON in UTF-8.")
        case ClientDisconnect():
            return BadRequest("The connection closed before the whole body came.")
    _log(request, raised)
    return PilothouseError("Something went wrong in Pilothouse. The server's log has the details.")


class MaskUnexpected:
    """Starlette's own last resort would raise the error again, into a log that knows none of our secrets."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def watched(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception as raised:
            if scope["type"] == "websocket":
                return _log(HTTPConnection(scope), raised)
            response = await error_response(Request(scope), raised)
            if started:  # Breaking the connection is the only way left to say that the reply is not whole.
                raise RuntimeError("A reply was cut short by an error.") from None
            await response(scope, receive, send)


def _from_validation(raised: RequestValidationError) -> PilothouseError:
    problems = raised.errors()[:MOST_PROBLEMS]
    if problems[0]["type"] == "json_invalid":
        return BadRequest(f"The body is not JSON: {problems[0]['ctx']['error']} at position {problems[0]['loc'][-1]}.")
    if isinstance(raised.body, bytes):
        return UnsupportedMedia("Send the body as JSON, with `Content-Type: application/json`.")
    errors = [describe_problem(problem, problem["loc"][1:], problem["loc"][0]) for problem in problems]
    return Invalid(f"{'; '.join(errors)}.", errors=errors)


def _log(request: HTTPConnection, raised: BaseException, *, in_brief: bool = False) -> None:
    method = request.scope.get("method", "WebSocket")
    lines = traceback.format_exception_only(raised) if in_brief else traceback.format_exception(raised)
    text = f"{method} {route_path(request)!r} failed.\n{''.join(lines)}"
    logger.error("%s", request.scope[PLATFORM].vault.common_scrubber.scrub(text))
