"""One family of errors. Each knows its HTTP status, and its message says what to do next."""

import re
from collections.abc import Mapping, Sequence
from typing import Any


class PilothouseError(Exception):
    status = 500
    code = "internal_error"
    retry_after: int | None = None

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        retry_after: int | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.retry_after = retry_after or self.retry_after
        self.headers = dict(headers or {})
        if self.retry_after:
            self.headers["Retry-After"] = str(self.retry_after)

    def body(self) -> dict[str, Any]:
        return {"error": self.message, "code": self.code}


class Misconfigured(PilothouseError):
    """The console cannot start as it is set up."""

    code = "misconfigured"


class BadRequest(PilothouseError):
    status, code = 400, "bad_request"


class Unauthorized(PilothouseError):
    status, code = 401, "unauthorized"


class QuotaExceeded(PilothouseError):
    status, code = 402, "quota_exceeded"

    def body(self) -> dict[str, Any]:
        return {**super().body(), "message": self.message, "upgrade_required": True}


class Forbidden(PilothouseError):
    status, code = 403, "forbidden"


class NotFound(PilothouseError):
    status, code = 404, "not_found"


class MethodNotAllowed(PilothouseError):
    status, code = 405, "method_not_allowed"


class Conflict(PilothouseError):
    status, code = 409, "conflict"


class TooLarge(PilothouseError):
    status, code = 413, "too_large"


class UnsupportedMedia(PilothouseError):
    status, code = 415, "unsupported_media_type"


class Invalid(PilothouseError):
    status, code = 422, "invalid"

    def __init__(self, message: str, *, code: str | None = None, errors: list[str] | None = None) -> None:
        super().__init__(message, code=code)
        self.errors = errors or [message]

    def body(self) -> dict[str, Any]:
        return {**super().body(), "errors": self.errors}


class RateLimited(PilothouseError):
    status, code, retry_after = 429, "rate_limited", 5

    def body(self) -> dict[str, Any]:
        return {**super().body(), "message": self.message}


class NotOffered(PilothouseError):
    status, code = 501, "not_offered"


class Overloaded(PilothouseError):
    status, code, retry_after = 503, "overloaded", 1


def describe_problem(problem: Mapping[str, Any], field: Sequence[int | str], place: str) -> str:
    """Of one of Pydantic's errors. Names the field and the rule, and not the value, which may be a secret."""
    rule = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] in ("too_long", "too_short") and isinstance(problem.get("input"), str):
        rule = re.sub(r"item(s?) after validation", r"character\1", rule)  # Text that has passed a validator.
    text = f"{'.'.join(map(str, field))[:100] or place}: {rule}"
    return text.encode(errors="replace").decode()
