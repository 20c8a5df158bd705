"""The one way that an operation is called: checked, masked, and cut to what a model can read."""

from typing import Any

from pydantic import ValidationError

from pilothouse.access.scrubber import scrubbed
from pilothouse.core.errors import Invalid
from pilothouse.mcp.operations import agents, catalogs, evaluations, metrics, requests, traces
from pilothouse.mcp.operations.operation import Call, Operation

OPERATIONS = {
    operation.name: operation
    for family in (evaluations, catalogs, traces, metrics, agents, requests)
    for operation in family.OPERATIONS
}


def perform(operation: Operation, call: Call, arguments: dict[str, Any]) -> dict[str, Any]:
    """It blocks, and raises a PilothouseError or a ScoringError."""
    try:
        checked = operation.arguments.model_validate(arguments)
    except ValidationError as error:
        raise Invalid(str(error)) from None
    answer = operation.perform(call, checked).model_dump(mode="json")
    masked: dict[str, Any] = scrubbed(answer, call.evaluations.platform.vault.scrubber(call.caller.tenant_id))
    return masked
