"""How a command ends."""

import signal
from enum import IntEnum

from pilothouse.core.errors import PilothouseError


class ExitCode(IntEnum):
    REQUEST_FAILED = 1
    BAD_COMMAND = 2
    NO_CREDENTIALS = 3
    GATE_FAILED = 4
    NO_SUCH_FEATURE = 5


class CommandError(PilothouseError):
    """Ends the command with one line. Where a console refused, `status` and `code` are its own."""

    def __init__(self, message: str, exit_code: ExitCode = ExitCode.REQUEST_FAILED, *, code: str | None = None) -> None:
        super().__init__(message, code=code)
        self.exit_code = exit_code


class BadCommand(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(message, ExitCode.BAD_COMMAND)


def treat_sigterm_as_ctrl_c() -> None:
    """It is how CI cancels a job. asyncio winds down in order on SIGINT alone, which a background job ignores."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
