"""Stops an app before it touches a database that is not the sandbox's, and names the line to change."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .plan import POSTGRESQL, SQLITE, Database, Plan, kind_of, label_of, parse_url, refusal_of


class ForeignDatabase(RuntimeError):
    pass


def guard_sqlalchemy(interfaces: Any) -> None:
    """SQLAlchemy tells the dialect of each engine once its URL is resolved, before any connection."""

    def engine_created(cls: type, engine: Any) -> None:
        url = engine.url
        written = parse_url(url.set(database=None).render_as_string())
        server = written.server if written else {}
        name = url.query.get("dbname") or url.database or ""
        _check(Database(kind_of(url.get_backend_name()), name, server))

    interfaces.Dialect.engine_created = classmethod(engine_created)


def guard_django(base: Any) -> None:
    """For an app that sets the sandbox's settings module aside."""
    connect = base.BaseDatabaseWrapper.connect

    def checked_connect(self: Any) -> Any:
        if self.alias != base.NO_DB_ALIAS:
            _check(django_database(self.settings_dict))
        return connect(self)

    base.BaseDatabaseWrapper.connect = checked_connect


def django_database(settings: dict[str, Any]) -> Database:
    given = {key: settings.get(key.upper()) for key in ("host", "port", "user", "password")}
    options = settings.get("OPTIONS") or {}
    given.update((key, options[key]) for key in options if key.startswith("ssl") or key in ("service", "passfile"))
    server = {key: str(value) for key, value in given.items() if value}
    return Database(kind_of(settings.get("ENGINE") or "dummy"), str(settings.get("NAME") or ""), server)


def _check(database: Database) -> None:
    plan = Plan.here()
    if plan.is_own(database) or plan.is_chosen(database):
        return
    line = _line_naming(database, plan.workspace / "app")
    if database.kind not in (SQLITE, POSTGRESQL):
        raise ForeignDatabase(f"{refusal_of(database.kind, 'DATABASE_URL')} Then make {line} read that variable.")
    variable = next((name for name, value in plan.variables.items() if "://" in value), "DATABASE_URL")
    advice = f"take the URL from the variable {variable}"
    if "django.conf" in sys.modules and plan.django_settings:
        advice += ", or let the variable DJANGO_SETTINGS_MODULE choose the settings"
    raise ForeignDatabase(
        f"The app asked for the {label_of(database.kind)} database {database.name or 'of its user'}, which is not this "
        f"sandbox's, and was stopped before it connected. Change {line} to {advice}."
    )


def _line_naming(database: Database, checkout: Path) -> str:
    """Where the database is written down, or else the app's last line on the way here."""
    checkout = checkout.resolve()
    callers = [(Path(frame.filename).resolve(), frame.lineno) for frame in reversed(traceback.extract_stack())]
    callers = [(file, number) for file, number in callers if file.is_relative_to(checkout) and file.is_file()]
    name = re.escape(Path(database.name).name)
    written = re.compile(rf"""^[^#]*(?:://\S*/|NAME["']: *["']){name}\b""")
    for file in dict.fromkeys([*(file for file, _ in callers), *_configuring_files(checkout)]) if name else ():
        for number, line in enumerate(file.read_text(encoding="utf-8", errors="replace").splitlines(), 1):
            if written.search(line):
                return f"{file.relative_to(checkout)}:{number}"
    return f"{callers[0][0].relative_to(checkout)}:{callers[0][1]}" if callers else "the app's configuration"


def _configuring_files(checkout: Path) -> Iterator[Path]:
    imported = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    files = [Path(file).resolve() for file in imported if isinstance(file, str) and file.endswith(".py")]
    files += [folder / name for folder in (Path.cwd(), checkout) for name in (".env", ".flaskenv", "alembic.ini")]
    return (file for file in files if file.is_relative_to(checkout) and file.is_file())
