"""`pilothouse sandbox migrate`: the app's own migrations. The guard refuses any database but the sandbox's."""

import json
import os
import re
import sys
from pathlib import Path

from pilothouse.sandboxes.databases.inside.plan import DJANGO_ALIASES
from pilothouse.sandboxes.guest.entries import Entry
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.programs import run_program
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.workspace import Workspace

FAILED = "The app's migrations failed, for the reason above."


def migrate(workspace: Workspace, checkout: Path, target: str | None) -> None:
    sources = Sources(FolderTree(checkout))
    layout = read_layout(sources)
    paths = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *(checkout / root for root in layout.import_roots)]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}

    def python(*arguments: str | Path, folder: Path = checkout / layout.folder) -> None:
        run_program([sys.executable, *arguments], folder, FAILED, env)

    if layout.manage_py:
        python("manage.py", "migrate", "--noinput")
        aliases = workspace.databases / DJANGO_ALIASES
        for alias in json.loads(aliases.read_text()) if aliases.exists() else []:
            python("manage.py", "migrate", "--noinput", f"--database={alias}")
    elif layout.flask_migrations:
        app = target or (layout.entry and layout.entry.target)
        chosen = [f"--app={app}"] if app else []
        python("-m", "flask", *chosen, "db", "upgrade", "--directory", checkout / layout.flask_migrations)
    elif layout.alembic_config:
        python("-m", "alembic", "upgrade", "heads", folder=checkout / layout.alembic_config.parent)
    elif layout.entry and _makes_own_sqlite_file(sources, layout.entry):
        python("-m", "flask", f"--app={target or layout.entry.target}", "init-db")
    else:
        print("No migrations of Django, Flask-Migrate or Alembic were found, so none ran.")


def _makes_own_sqlite_file(sources: Sources, entry: Entry) -> bool:
    """As in Flask's tutorial. `init-db` drops tables past the guard, so it runs only on a file in the checkout."""
    database = sources.text(entry.file.with_name("db.py"))
    opens_setting = re.search(r"""sqlite3\.connect\(\s*current_app\.config\[["']DATABASE["']\]""", database)
    is_inside = re.search(r"\bDATABASE\s*=\s*os\.path\.join\(\s*\w+\.instance_path", sources.text(entry.file))
    return bool(opens_setting and is_inside and "init-db" in database)
