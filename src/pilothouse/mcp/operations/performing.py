"""The one way that an operation is called: checked, masked, and cut to what a model can read."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError

from pilothouse.access import tokens
from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import MASK
from pilothouse.core.errors import Invalid, describe_problem
from pilothouse.mcp.operations import agents, catalogs, evaluations, metrics, requests, traces
from pilothouse.mcp.operations.bounding import as_json, bounded
from pilothouse.mcp.operations.operation import Arguments, Call, Operation
from pilothouse.telemetry.values import map_strings

T = TypeVar("T")
A = TypeVar("A", bound=Arguments)

MOST_PROBLEMS = 10
# A stored value may be as deep as is allowed, and a reply holds it further down.
OWN_LEVELS = 10
OPERATIONS = {
    operation.name: operation
    for family in (evaluations, catalogs, traces, metrics, agents, requests)
    for operation in family.OPERATIONS
}


def offered_to(caller: Caller) -> list[Operation]:
    return [operation for operation in OPERATIONS.values() if any(map(caller.has_scope, operation.scopes))]


def perform(operation: Operation, call: Call, arguments: dict[str, Any]) -> dict[str, Any]:
    """It blocks, and raises a PilothouseError or a ScoringError."""
    call.caller.require_any_scope(*operation.scopes)
    answer = operation.perform(call, checked(operation.arguments, arguments))
    return shown(call, answer.model_dump(mode="json", by_alias=True), operation.whole)


def checked(shape: type[A], arguments: dict[str, Any]) -> A:
    try:
        return shape.model_validate(arguments)
    except ValidationError as error:
        fields = {field.alias or name: field.is_required() for name, field in shape.model_fields.items()}
        takes = ", ".join(name + (" (required)" if is_required else "") for name, is_required in fields.items())
        problems = "; ".join(problems_in(error, fields))
        raise Invalid(
            f"Nothing was done. {problems}. This tool takes {takes or 'no arguments'}.", code="invalid_arguments"
        ) from None


def problems_in(error: ValidationError, names: Collection[str] = ()) -> list[str]:
    problems = []
    for problem in error.errors(include_url=False)[:MOST_PROBLEMS]:
        if problem["type"] == "extra_forbidden":
            close = get_close_matches(str(problem["loc"][0])[:100], names, n=1) if len(problem["loc"]) == 1 else []
            problem["msg"] = "There is no such argument" + (f" (did you mean {close[0]}?)" if close else "")
        problems.append(describe_problem(problem, problem["loc"], "arguments"))
    return problems


def shown(call: Call, value: dict[str, Any], whole: Collection[str] | None = ()) -> dict[str, Any]:
    """Masked first, since half a secret would not be recognised."""
    return bounded(masked(call, value), whole)


def masked(call: Call, value: T) -> T:
    """It blocks. Keys are masked by their shape; the caller's own also where it runs into other text."""
    scrubber, data = call.evaluations.platform.vault.scrubber(call.caller.tenant_id), as_json(value)
    own_key = call.token if call.token.startswith(tokens.PREFIX) else None
    if not scrubber.suspects(data) and not (own_key and own_key.encode() in data):
        return value

    def clean(text: str) -> str:
        return scrubber.scrub(text.replace(own_key, MASK.decode()) if own_key else text)

    cleaned: T = map_strings(value, clean, depth=-OWN_LEVELS)
    return cleaned
