"""The gateway's refusals."""

from pydantic import ValidationError

from pilothouse.core.errors import BadRequest, PilothouseError, Unauthorized
from pilothouse.core.text import storable

MOST_PROBLEMS = 5


class CommandTimedOut(PilothouseError):
    status, code = 504, "COMMAND_TIMEOUT"


def invalid_arguments(message: str) -> BadRequest:
    return BadRequest(message, code="INVALID_ARGUMENTS")


def invalid_fields(error: ValidationError, **code_by_field: str) -> BadRequest:
    """Names each field and its rule, and never the value, which may be a password."""
    problems = error.errors(include_input=False)[:MOST_PROBLEMS]
    rules = [
        f"{'.'.join(map(str, problem['loc']))[:100]}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for problem in problems
    ]
    field = str(next(iter(problems[0]["loc"]), ""))
    return BadRequest(storable(f"{'; '.join(rules)}."), code=code_by_field.get(field, "INVALID_ARGUMENTS"))


def access_ended(why: str) -> Unauthorized:
    return Unauthorized(why, code="ACCESS_ENDED")


def session_ended() -> Unauthorized:
    return access_ended("This grant's browser session has ended. If another has begun, ask for a new grant.")
