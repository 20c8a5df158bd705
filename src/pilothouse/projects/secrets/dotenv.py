"""Makes a project's variables of the text of a `.env` file."""

from io import StringIO

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid
from pilothouse.projects.secrets.names import refusal_of
from pilothouse.projects.secrets.schemas import MOST_SECRETS, DotenvSecrets, GivenSecret
from pilothouse.projects.secrets.warnings import ORDINARY


def read_dotenv(caller: Caller, text: str) -> DotenvSecrets:
    """`${NAME}` stays as it is written: filling it in would read the console's own environment."""
    from dotenv.parser import parse_stream

    caller.require("manage_project_secrets")
    found: dict[str, GivenSecret] = {}
    left_out = []
    for name, value, (written, line), is_broken in parse_stream(StringIO(text.removeprefix("\ufeff"), newline=None)):
        if is_broken or (name and value is None):
            blank_lines = written[: len(written) - len(written.lstrip())].count("\n")
            left_out.append(f"Line {line + blank_lines} is not NAME=value.")
        elif name and (refusal := refusal_of(name)):
            left_out.append(refusal)
        elif name and value:
            found[name] = GivenSecret(name=name, value=value, secret=not ORDINARY.fullmatch(value))
        elif name:
            found.pop(name, None)
        if len(found) + len(left_out) > MOST_SECRETS:
            raise Invalid(f"A project can have {MOST_SECRETS} variables, and this text has more lines than that.")
    return DotenvSecrets(secrets=list(found.values()), left_out=left_out)
