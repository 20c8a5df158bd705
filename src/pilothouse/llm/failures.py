"""How a call to a model fails."""


class ModelFailure(Exception):
    """The message tells the user what to change. It may quote the provider, so scrub it before it is kept or shown."""

    def __init__(
        self,
        message: str,
        code: str,
        status: int | None = None,
        retryable: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.code, self.status = message, code, status
        self.retryable, self.retry_after = retryable, retry_after


def trying_again(seconds: float) -> str:
    """What follows the message of a failure that is retried."""
    return f" Trying again in {seconds:.0f} s." if seconds >= 1 else " Trying again."
