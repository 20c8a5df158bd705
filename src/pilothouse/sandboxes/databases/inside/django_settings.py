"""The app's own Django settings, with every database and the mail replaced."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from importlib import import_module
from typing import Any

from .guard import ForeignDatabase, django_database
from .mail import HOST, sink_port
from .plan import (
    DJANGO_ALIASES,
    POSTGRESQL,
    SQLITE,
    Database,
    Plan,
    own_name,
    parse_url,
    refusal_of,
    server_in,
)

MAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
_NAMING_OPTIONS = ("dbname", "database", "db")


def sandbox_settings() -> dict[str, Any]:
    plan = Plan.here()
    settings = {name: value for name, value in vars(import_module(str(plan.django_settings))).items() if name.isupper()}
    settings["DATABASES"] = _databases(plan, settings.get("DATABASES", {}))
    # A sandbox is served over plain HTTP on loopback.
    settings["ALLOWED_HOSTS"] = [*settings.get("ALLOWED_HOSTS", []), "127.0.0.1", "localhost"]
    settings.update(SECURE_SSL_REDIRECT=False, SESSION_COOKIE_SECURE=False, CSRF_COOKIE_SECURE=False)
    settings.update(SESSION_COOKIE_DOMAIN=None, CSRF_COOKIE_DOMAIN=None)
    if "MAILERS" in settings:  # Django refuses the older settings beside it.
        mailer = {"BACKEND": MAIL_BACKEND, "OPTIONS": {"host": HOST, "port": sink_port()}}
        return {**settings, "MAILERS": dict.fromkeys(settings["MAILERS"], mailer)}
    settings.update(EMAIL_BACKEND=MAIL_BACKEND, EMAIL_HOST=HOST, EMAIL_PORT=sink_port())
    return {**settings, "EMAIL_USE_TLS": False, "EMAIL_USE_SSL": False}


def _databases(plan: Plan, configured: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """An alias that mirrors another, or names the same database, reads what the other one becomes."""
    replaced: dict[str, dict[str, Any]] = {}
    writers: dict[tuple[str, str], str] = {}
    mirrors = {alias: (entry.get("TEST") or {}).get("MIRROR") for alias, entry in configured.items()}
    for alias in sorted(configured, key=lambda alias: (bool(mirrors[alias]), alias != "default")):
        entry = configured[alias]
        database = django_database(entry)
        variable = "DATABASE_URL" if alias == "default" else re.sub(r"\W", "_", f"{alias}_DATABASE_URL").upper()
        writer = mirrors[alias] or writers.setdefault((database.kind, database.name), alias)
        if database.kind == "dummy":
            replaced[alias] = entry
        elif variable in plan.chosen and (chosen := parse_url(os.environ.get(variable, ""))):
            replaced[alias] = entry if chosen.place == database.place else _pointed_at(entry, chosen)
        elif writer != alias and writer in replaced:
            replaced[alias] = _pointed_at(entry, django_database(replaced[writer]))
        else:
            replaced[alias] = _pointed_at(entry, _own_database(plan, alias, variable, database))
    migrated = [alias for (kind, _), alias in writers.items() if kind != "dummy" and alias != "default"]
    (plan.folder / DJANGO_ALIASES).write_text(json.dumps(migrated), encoding="utf-8")
    return replaced


def _own_database(plan: Plan, alias: str, variable: str, database: Database) -> Database:
    stem = re.sub(r"\W", "_", alias)
    if database.kind == SQLITE:
        own = Database(SQLITE, str(plan.folder / f"{stem}.sqlite3"), {})
    elif database.kind == POSTGRESQL:
        server = server_in(os.environ) if plan.has_server else {**server_in(os.environ), **database.server}
        own = Database(POSTGRESQL, own_name(database.name or alias, plan.workspace.name), server)
    else:
        raise ForeignDatabase(refusal_of(database.kind, variable))
    made = plan.folder / f"{stem}.made"
    if not made.exists() or made.read_text(encoding="utf-8") != own.name:
        if own.kind == POSTGRESQL:
            _create(plan, own)
        print(f"# sandbox database: Django's {alias} is {own.name}", file=sys.stderr)
        made.write_text(own.name, encoding="utf-8")
    return own


def _create(plan: Plan, database: Database) -> None:
    """The console does it, and keeps the record by which it is dropped."""
    command = [str(plan.workspace / "bin" / "pilothouse"), "sandbox", "create-database", database.name]
    done = subprocess.run(command, input=json.dumps(database.server), capture_output=True, text=True, check=False)
    if done.returncode:
        raise ForeignDatabase(done.stderr.strip().removeprefix("Error: "))


def _pointed_at(entry: dict[str, Any], database: Database) -> dict[str, Any]:
    if django_database(entry).kind != database.kind:
        entry = {"ENGINE": f"django.db.backends.{'sqlite3' if database.kind == SQLITE else database.kind}"}
    options = {key: value for key, value in (entry.get("OPTIONS") or {}).items() if key not in _NAMING_OPTIONS}
    server = {key.upper(): database.server.get(key, "") for key in ("host", "port", "user", "password")}
    test = {key: value for key, value in (entry.get("TEST") or {}).items() if key != "NAME"}
    return {**entry, **server, "NAME": database.name, "OPTIONS": options, "TEST": test}
