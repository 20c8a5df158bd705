"""The file that declares one model's tools."""

import json
from collections.abc import Sequence

from pilothouse.core.in_sandbox import TOOLS_FOLDER as TOOLS_FOLDER
from pilothouse.projects.app_tools.listing import Listed
from pilothouse.runs.schema_tools.names import nouns

MANAGED_MARKER = "# Managed by Pilothouse"
# The marker counts in this many lines, as a tool may put a licence above it.
HEAD_LINES = 5

_FILE = '''{marker}, which rewrites it at each boot. Delete this line to make the file your own.
"""What agents may read of {name}.

Whoever may run agents in the console can read these columns of every row. Add `scope=` to limit the rows by user.
"""

from {module} import {name}


def add_tools(console):
    console.add_schema_tools(
        {arguments},
    )
'''


def tools_path(noun: str) -> str:
    return f"{TOOLS_FOLDER}/{nouns(noun)[0]}_tools.py"


def is_managed(content: bytes) -> bool:
    return any(MANAGED_MARKER.encode() in line for line in content.split(b"\n", HEAD_LINES)[:HEAD_LINES])


def tools_text(listed: Listed, filterable: Sequence[str], returns: Sequence[str]) -> str:
    model = listed.model
    arguments = [model.name, _list("filterable", filterable), _list("returns", returns)]
    arguments += ['engine="auto"'] if model.orm == "sqlalchemy" else []
    arguments += [f'name="{nouns(listed.noun)[0]}"'] if listed.is_shared else []
    written = ",\n        ".join(arguments)
    return _FILE.format(marker=MANAGED_MARKER, name=model.name, module=model.module, arguments=written)


def _list(keyword: str, names: Sequence[str]) -> str:
    line = f"{keyword}={json.dumps(list(names), ensure_ascii=False)}"
    if len(line) < 80:
        return line
    return f"{keyword}=[\n" + "".join(f'            "{name}",\n' for name in names) + "        ]"
