"""A `sandbox.yml` to start from, for an app that a bootstrap cannot work out."""

import json

from pilothouse.sandboxes.guest import defaults
from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.local.sandbox_file import NAME

_PYTHON = """# {name}
# Mount Pilothouse in your app, and name that app after --app: as MODULE:NAME, or MODULE:FACTORY().
setup:
{setup}
manifest: {manifest}
start: {start}
"""
_OTHER = """# {name}
setup:
  - echo "Install the app's packages and prepare its database here"
# Write where the app's MCP server answers, and the token that opens it.
manifest: >-
  echo '{{"mcp_path": "/mcp", "mcp_token": null}}' > "$PILOTHOUSE_SANDBOX_MANIFEST"
# Serve on 127.0.0.1:$PORT, and keep running.
start: ./serve --host 127.0.0.1 --port $PORT
"""


def starting_sandbox_yml(layout: Layout | None) -> str:
    if layout and not layout.project:
        return _OTHER.format(name=NAME)
    app = f"--app '{layout.entry.target if layout and layout.entry else 'myapp.main:app'}'"
    return _PYTHON.format(
        name=NAME,
        setup="\n".join(f"  - {command}" for command in defaults.SETUP),
        manifest=_scalar(f"{defaults.MANIFEST} {app}"),
        start=_scalar(f"{defaults.START} {app}"),
    )


def _scalar(command: str) -> str:
    """A folder's name, and so a module's, may hold anything."""
    return command if command.isprintable() and ": " not in command and " #" not in command else json.dumps(command)
