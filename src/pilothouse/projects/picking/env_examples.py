"""The names in a `.env.example`, each with the comment that explains it. Its values are left where they are."""

import re
from collections.abc import Iterator
from io import StringIO

from dotenv.parser import parse_stream

from pilothouse.sandboxes.boot_spec import VARIABLE_NAME

# Read from the line itself, so that one whose value does not parse still counts.
_ASSIGNMENT = re.compile(rf"(?:export )?({VARIABLE_NAME}) ?=")
_TRAILING_COMMENT = re.compile(r""" #([^\n]*[^"'\n])$""")
_RULE = "#=-*_~ "


def example_variables(text: str) -> Iterator[tuple[str, str]]:
    above: list[str] = []
    for binding in parse_stream(StringIO(re.sub(r"[^\S\r\n]+", " ", text), newline=None)):
        written = binding.original.string
        if written.lstrip(" ").startswith("\n"):
            above = []
        line = written.strip()
        if found := _ASSIGNMENT.match(line):
            trailing = _TRAILING_COMMENT.search(line[-500:])
            yield found[1], trailing[1].strip() if trailing else " ".join(filter(None, above))
        comment = line.strip(_RULE)
        if line.startswith("#") and not _ASSIGNMENT.match(comment):
            above.append(comment)
        else:
            above = []
