"""What the console needs of the machine."""

import os
import shutil
from collections.abc import Iterator
from difflib import get_close_matches

from pilothouse.browser.launcher import browser_problem, find_chromium
from pilothouse.cli.doctor.findings import Finding
from pilothouse.core.settings import Settings
from pilothouse.core.static import STATIC

PREFIX = "PILOTHOUSE_"
# Those that are neither a setting nor a flag's.
OTHER_VARIABLES = {"URL", "API_KEY", "INGEST_KEY", "PROFILE", "NEW_SECRET_KEY"}


def misspelt_variables(flag_variables: set[str]) -> Iterator[Finding]:
    known = {name.upper() for name in Settings.model_fields} | OTHER_VARIABLES
    known |= {name.removeprefix(PREFIX) for name in flag_variables}
    given = {name.upper().removeprefix(PREFIX) for name in os.environ if name.upper().startswith(PREFIX)}
    for name in sorted(given - known):
        for meant in get_close_matches(name, known, n=1, cutoff=0.8):
            yield Finding("settings", "warning", f"Nothing reads {PREFIX}{name}. Did you mean {PREFIX}{meant}?")


def examine(settings: Settings) -> Iterator[Finding]:
    if (STATIC / "index.html").exists():
        yield Finding("web app", "ok", "It is built.")
    else:
        yield Finding("web app", "failed", "It is not built. Run `make web`.")
    if settings.traces_only:
        return
    if problem := browser_problem(settings):
        yield Finding("browser", "warning", problem)
    else:
        yield Finding("browser", "ok", f"Agents browse with {find_chromium(settings)}.")
    if git := shutil.which("git"):
        yield Finding("git", "ok", f"Sandboxes use {git}.")
    else:
        yield Finding("git", "warning", "Sandboxes and projects need git. Install it.")
