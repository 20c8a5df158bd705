"""The one way that an operation is called: checked, masked, and cut to what a model can read."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import ValidationError

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid, describe_problem
from pilothouse.mcp.operations import (
    agent_changes,
    agents,
    alerts,
    catalogs,
    evaluations,
    explorations,
    metrics,
    projects,
    requests,
    sandboxes,
    traces,
)
from pilothouse.mcp.operations.bounding import bounded
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Arguments, Call, Operation
from pilothouse.mcp.operations.schemas import Schema, input_schema

A = TypeVar("A", bound=Arguments)

MOST_PROBLEMS = 10
OPERATIONS = {
    operation.name: operation
    for family in (
        evaluations,
        catalogs,
        projects,
        explorations,
        sandboxes,
        traces,
        metrics,
        alerts,
        agents,
        agent_changes,
        requests,
    )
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
        problems = "; ".join(problems_in(error, input_schema(shape)))
        raise Invalid(
            f"Nothing was done. {problems}. This tool takes {takes or 'no arguments'}.", code="invalid_arguments"
        ) from None


def problems_in(error: ValidationError, schema: Schema | None = None) -> list[str]:
    problems = []
    for problem in error.errors(include_url=False)[:MOST_PROBLEMS]:
        place = problem["loc"]
        if problem["type"] == "extra_forbidden":
            given, names = str(place[-1])[:100], _fields_at(schema or {}, place[:-1])
            longer = [name for name in names if name.endswith(f"_{given}") or name == f"{given}_id"]
            close = longer or get_close_matches(given, names, n=1)
            others = f" (use {', '.join(names)})" if names and place[:-1] else ""
            problem["msg"] = "There is no such argument" + (f" (did you mean {close[0]}?)" if close else others)
        elif problem["type"] == "model_type":
            names = _fields_at(schema or {}, place)
            problem["msg"] = "Input should be an object" + (f" (its fields: {', '.join(names)})" if names else "")
        problems.append(describe_problem(problem, place, "arguments"))
    return problems


def _fields_at(schema: Schema, place: Sequence[int | str]) -> list[str]:
    for step in place:
        schema = schema.get("items", {}) if isinstance(step, int) else schema.get("properties", {}).get(step, {})
    return list(schema.get("properties", ()))


def shown(call: Call, value: dict[str, Any], whole: Collection[str] | None = ()) -> dict[str, Any]:
    """Masked first, since half a secret would not be recognised."""
    return bounded(masked(call, call.withhold(value)), whole)
