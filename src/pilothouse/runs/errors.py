"""How a run ends badly."""

from typing import Any

from pilothouse.core.errors import Conflict

# The error that a model reads for a declined call. It is stored, and tells such a call from one that failed.
DECLINED = "The person declined. The tool did not go ahead."
DROPPED = "This action was not done: it was planned before the browser passed to a person or was opened again."
# The code of a run whose agent raised a PermissionError of its own.
REFUSED = "refused"
SANDBOX_REFUSED = "sandbox_refused"


def is_refusal(error: Exception) -> bool:
    """A PermissionError with a number is the system's."""
    return isinstance(error, PermissionError) and error.errno is None


class RunFailure(Exception):
    """Ends the run as failed. The message tells the user what to change."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.message, self.code = message, code


class Interrupted(Exception):
    """A person wants the run's browser."""


class AlreadySettled(Conflict):
    """An input request that is no longer pending."""

    code = "not_pending"

    def __init__(self, request_status: str) -> None:
        super().__init__(f"This request is already {request_status}.")
        self._request_status = request_status

    def body(self) -> dict[str, Any]:
        return {**super().body(), "status": self._request_status}
