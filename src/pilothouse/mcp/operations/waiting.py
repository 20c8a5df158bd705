"""The wait that a call may ask for before it is performed."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from pilothouse.core.errors import PilothouseError
from pilothouse.mcp.operations.operation import Call, Operation


async def wait_until_ready(operation: Operation, call: Call, arguments: dict[str, Any]) -> None:
    if operation.wait:
        # Performing it meets the same error, and reports it.
        with suppress(ValidationError, PilothouseError):
            await operation.wait(call, operation.arguments.model_validate(arguments))
