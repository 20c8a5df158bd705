"""Flags that several commands share. Each has its variable."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pilothouse.cli.profiles import profile_names

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 4318  # OTLP/HTTP's own, where exporters send unless told otherwise.

Host = Annotated[str, Option(envvar="PILOTHOUSE_HOST", help="Any but a loopback address makes the console shared.")]
Port = Annotated[int, Option(envvar="PILOTHOUSE_PORT", min=0, max=65535, help="0 takes any free one.")]
DataDir = Annotated[Path | None, Option(envvar="PILOTHOUSE_DATA_DIR", help="Default: your user's data folder.")]
DatabaseUrl = Annotated[
    str | None, Option(envvar="PILOTHOUSE_DATABASE_URL", help="postgresql://... Default: SQLite in the data folder.")
]
PublicUrl = Annotated[
    str | None, Option(envvar="PILOTHOUSE_PUBLIC_URL", help="Where others reach the console. Makes it shared.")
]
App = Annotated[
    str | None, Option(envvar="PILOTHOUSE_APP", metavar="MODULE:NAME", help="Use a Pilothouse from your own code.")
]
Tenant = Annotated[str, Option(envvar="PILOTHOUSE_TENANT", help="On a multi-tenant console, which tenant.")]

# For the commands that are clients of a console. `client.connect` reads their variables.
Url = Annotated[
    str | None,
    Option(
        "--url", metavar="URL", help="The console's address. Default: PILOTHOUSE_URL, the profile's, or the local one."
    ),
]
Profile = Annotated[
    str | None,
    Option(
        metavar="NAME", autocompletion=profile_names, help="A saved login. Default: PILOTHOUSE_PROFILE, or default."
    ),
]
OwnApp = Annotated[
    str | None, Option("--app", metavar="MODULE:NAME", help="Use a Pilothouse from your own code, with no server.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for a program.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Default: standard output.")]
Agent = Annotated[str | None, Option(metavar="SLUG", help="Only this agent's.")]
Limit = Annotated[int, Option(min=1, metavar="N", help="At most this many.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
SandboxId = Annotated[str, Argument(metavar="SANDBOX")]
