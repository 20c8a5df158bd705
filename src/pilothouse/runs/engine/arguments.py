"""Holds a model's arguments to the tool's schema, before anyone is asked to approve them."""

from copy import deepcopy
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from referencing import Registry

from pilothouse.runs.tools.tool import Tool, ToolError

MOST_PROBLEMS = 5


def check_arguments(tool: Tool, arguments: Any) -> dict[str, Any]:
    if arguments in (None, ""):
        arguments = {}
    if not isinstance(arguments, dict):
        raise ToolError(f"The arguments of {tool.name} must be one valid JSON object. The tool was not run.")
    try:
        problems = tool.problems_with(arguments) if tool.problems_with else _problems(tool.parameters, arguments)
    except Exception as error:
        raise ToolError(f"The arguments of {tool.name} could not be checked: {error}. The tool was not run.") from None
    if problems:
        listed = "; ".join(problem[:300] for problem in problems[:MOST_PROBLEMS])
        raise ToolError(f"The arguments of {tool.name} are not valid: {listed}. The tool was not run.")
    return deepcopy(arguments)  # The journal keeps the original, whatever the tool does to its own.


def _problems(schema: dict[str, Any], arguments: dict[str, Any]) -> list[str]:
    # The empty registry stops a `$ref` in a server's schema from being fetched.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    return [
        f"{'.'.join(map(str, error.absolute_path))}: {error.message}".removeprefix(": ")
        for error in islice(validator.iter_errors(arguments), MOST_PROBLEMS)
    ]
