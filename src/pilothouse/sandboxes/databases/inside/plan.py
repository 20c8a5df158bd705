"""What the console decided about a sandbox's databases, and whether one is the sandbox's."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

PLAN = "plan.json"
DJANGO_ALIASES = "django_aliases.json"
LONGEST_NAME = 63 - len("test_")  # PostgreSQL's limit, less what Django puts before the name of a test database.
SQLITE, POSTGRESQL = "sqlite", "postgresql"
_KINDS = {"sqlite|spatialite": SQLITE, "postg|pgsql|psql": POSTGRESQL, "mysql|mariadb": "mysql", "mongo": "mongodb"}
_LABELS = {SQLITE: "SQLite", POSTGRESQL: "PostgreSQL", "mysql": "MySQL", "mongodb": "MongoDB"}
_SERVER_VARIABLES = ("host", "port", "user", "password", "sslmode", "passfile", "service")
_USUAL_PORTS = {POSTGRESQL: "5432", "mysql": "3306"}


class Database(NamedTuple):
    kind: str
    name: str
    # In libpq's words: host, port, user, password and so on.
    server: dict[str, str]

    @property
    def place(self) -> list[str]:
        host = self.server.get("host", "")
        port = self.server.get("port") or _USUAL_PORTS.get(self.kind, "")
        return [self.kind, self.name, "" if host in ("localhost", "127.0.0.1", "::1") else host, port]


def kind_of(scheme_or_engine: str) -> str:
    name = scheme_or_engine.lower().partition("+")[0]
    return next((kind for pattern, kind in _KINDS.items() if re.search(pattern, name)), name.rpartition(".")[2])


def label_of(kind: str) -> str:
    return _LABELS.get(kind, kind)


def parse_url(url: str) -> Database | None:
    try:
        parts = urlsplit(url.strip())
        given = {"host": parts.hostname, "port": parts.port, "user": parts.username, "password": parts.password}
    except ValueError:
        return None
    server = {key: unquote(str(value)) for key, value in given.items() if value}
    server.update((key, value) for key, value in parse_qsl(parts.query) if key in _SERVER_VARIABLES)
    return Database(kind_of(parts.scheme), unquote(parts.path[1:]), server) if "://" in url else None


def server_in(environment: Any) -> dict[str, str]:
    return {key: environment[f"PG{key.upper()}"] for key in _SERVER_VARIABLES if environment.get(f"PG{key.upper()}")}


def suffix_of(sandbox_id: str) -> str:
    return "_sandbox_" + re.sub(r"\W", "_", sandbox_id[-8:]).lower()


def own_name(name: str, sandbox_id: str) -> str:
    suffix = suffix_of(sandbox_id)
    stem = re.sub(r"[^a-z0-9]+", "_", name.lower().removesuffix(suffix)).strip("_") or "app"
    return stem[: LONGEST_NAME - len(suffix)] + suffix


def refusal_of(kind: str, variable: str) -> str:
    return (
        f"This app uses {label_of(kind)}, and a sandbox can make databases of its own only on SQLite and PostgreSQL. "
        f"Set {variable} under env in .pilothouse/sandbox.yml, to a database that the sandbox may change."
    )


class Plan:
    def __init__(self, workspace: Path) -> None:
        self.workspace, self.folder = workspace, workspace / "db"
        stored = json.loads((self.folder / PLAN).read_text(encoding="utf-8"))
        self.variables: dict[str, str] = stored["variables"]
        # By variable, what `env` set: a database's `place`, or the kind and the name alone.
        self.chosen: dict[str, list[str]] = stored["chosen"]
        self.django_settings: str | None = stored["django_settings"]
        # Whether `env` names a server, which then replaces the app's own.
        self.has_server: bool = stored["has_server"]

    @classmethod
    def here(cls) -> Plan:
        """This folder is imported through a link in the workspace."""
        return cls(Path(__file__).parents[2])

    def is_chosen(self, database: Database) -> bool:
        return any(database.place[: len(place)] == place for place in self.chosen.values())

    def is_own(self, database: Database) -> bool:
        if database.kind == SQLITE:
            path = database.name.removeprefix("file:").partition("?")[0]
            return path in ("", ":memory:") or Path(path).resolve().is_relative_to(self.workspace.resolve())
        return database.kind == POSTGRESQL and database.name.endswith(suffix_of(self.workspace.name))
