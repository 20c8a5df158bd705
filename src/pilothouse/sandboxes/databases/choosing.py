"""Decides which database each of an app's variables leads to."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.databases.discovery import NAME_VARIABLE, URL_VARIABLE, Variables
from pilothouse.sandboxes.databases.inside.plan import (
    POSTGRESQL,
    SQLITE,
    Database,
    kind_of,
    own_name,
    parse_url,
    refusal_of,
    server_in,
)
from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.local.workspace import Workspace

USUAL_VARIABLE = "DATABASE_URL"
# The scheme to give an app that says nothing but what it depends on. The first that it has.
_DRIVERS = {
    "asyncpg": "postgresql+asyncpg",
    "psycopg2(-binary)?": "postgresql+psycopg2",
    "psycopg(-binary)?": "postgresql+psycopg",
    "mysqlclient|pymysql|aiomysql|asyncmy|mysql-connector-python": "mysql",
    "aiosqlite": "sqlite+aiosqlite",
}
_USES_SQLALCHEMY = re.compile(r".*(sqlalchemy|sqlmodel|alembic).*")
_NO_DATABASE = re.compile(r"(https?|wss?|rediss?|amqps?|grpc)://", re.IGNORECASE)
# `VECTOR_DB_URL`, with no default, could be anything.
_SURELY_SQL = re.compile(r"(\w+_)?DATABASE_UR[LI]|(DB|POSTGRES(QL)?|PG|MYSQL|MONGO(DB)?)_\w+")
_REPLICA = re.compile(r"REPLICA|READ|FOLLOWER")
_SERVER_PARTS = {"host": "HOST HOSTNAME SERVER", "port": "PORT", "user": "USER USERNAME", "password": "PASSWORD PASS"}


@dataclass(frozen=True)
class Choice:
    variable: str
    value: str = field(repr=False)
    database: Database = field(repr=False)


@dataclass(frozen=True)
class Chooser:
    workspace: Workspace
    layout: Layout
    variables: Variables
    inherited: Mapping[str, str]
    env: Mapping[str, str]

    def choices(self) -> Iterator[Choice]:
        """For each variable that `env` does not set."""
        is_django = self.layout.framework == "django"
        known = [*self.variables.read, *self.variables.given]
        names = [name for name in known if URL_VARIABLE.fullmatch(name) and self._scheme(name)]
        parts = [] if is_django else [name for name in self.variables.read if NAME_VARIABLE.fullmatch(name)]
        if not (names or parts or is_django or USUAL_VARIABLE in self.env):
            yield self._by_url(USUAL_VARIABLE, self._sqlite_scheme)
        names = sorted(set(names), key=lambda name: (bool(_REPLICA.search(name)), name != USUAL_VARIABLE, name))
        writers: dict[str, str] = {}
        for name in names:
            writer = names[0] if _REPLICA.search(name) else writers.setdefault(self._written_name(name) or name, name)
            if name in self.env:
                continue
            if writer in self.env and (chosen := parse_url(self.env[writer])):
                yield Choice(name, self.env[writer], chosen)
            else:
                choice = self._by_url(writer, self._scheme(name))
                yield Choice(name, choice.value, choice.database)
        yield from filter(None, (self._by_parts(name) for name in parts if name not in self.env))

    def _scheme(self, variable: str) -> str:
        """Empty where the variable does not name a database."""
        written = self.variables.value(variable)
        if _NO_DATABASE.match(written):
            return ""
        if scheme := re.match(r"([\w+]+)://", written):
            return scheme[1].lower()
        if not _SURELY_SQL.fullmatch(variable):
            return ""
        named, driver = kind_of(variable.replace("PG_", "POSTGRES_")), self._driver
        return named if named in (POSTGRESQL, "mysql", "mongodb") and named != kind_of(driver) else driver

    def _written_name(self, variable: str) -> str:
        written = parse_url(self.variables.value(variable))
        return f"{written.kind} {written.name}" if written and written.name else ""

    @property
    def _dependencies(self) -> list[str]:
        return list(self.layout.project.dependencies) if self.layout.project else []

    @property
    def _sqlite_scheme(self) -> str:
        return _DRIVERS["aiosqlite"] if "aiosqlite" in self._dependencies else SQLITE

    @property
    def _driver(self) -> str:
        names = self._dependencies
        scheme = next(
            (url for each, url in _DRIVERS.items() if any(re.fullmatch(each, name) for name in names)), SQLITE
        )
        names_driver = self.layout.framework != "django" and any(map(_USES_SQLALCHEMY.fullmatch, names))
        return scheme if names_driver else scheme.partition("+")[0]

    def _by_url(self, variable: str, scheme: str) -> Choice:
        kind, stem = kind_of(scheme), re.sub(r"_?(DATABASE|DB)?_(UR[LI]|DSN)$", "", variable).lower() or "default"
        if kind == SQLITE:
            path = str(self.workspace.databases / f"{stem}.sqlite3")
            return Choice(variable, f"{scheme}:///{path}", Database(SQLITE, path, {}))
        if kind != POSTGRESQL:
            raise Invalid(refusal_of(kind, variable))
        written = parse_url(self.variables.value(variable)) or Database(kind, "", {})
        is_suggested = not (self.variables.given.get(variable) or self.variables.read.get(variable))
        gives_way = "PGHOST" in self.env or (is_suggested and "PGHOST" in self.inherited)
        server = server_in(self.inherited) | ({} if gives_way else written.server) | server_in(self.env)
        database = Database(kind, own_name(written.name or stem, self.workspace.sandbox_id), server)
        return Choice(variable, _url(scheme, database, shows_password="PGPASSWORD" not in self.env), database)

    def _by_parts(self, variable: str) -> Choice | None:
        """For an app that builds its URL from POSTGRES_DB, POSTGRES_HOST and the like."""
        prefix = re.sub(r"(DB_?NAME|DB|NAME|DATABASE)$", "", variable)
        kind = POSTGRESQL if prefix.startswith("P") else "mysql" if prefix == "MYSQL_" else kind_of(self._driver)
        if kind != POSTGRESQL:
            return None  # The guard judges what the app makes of it.
        server = server_in({**self.inherited, **self.env})
        for key, words in _SERVER_PARTS.items():
            siblings = [prefix + word for word in words.split()]
            values = (self.env.get(name) or self.inherited.get(name) or self.variables.value(name) for name in siblings)
            server |= {key: value} if (value := next(filter(None, values), None)) else {}
        name = own_name(self.variables.value(variable), self.workspace.sandbox_id)
        return Choice(variable, name, Database(kind, name, server))


def _url(scheme: str, database: Database, *, shows_password: bool) -> str:
    """A password that is in PGPASSWORD stays there alone, as it may be a secret that is never written down."""
    server = database.server
    password = f":{quote(server['password'], safe='')}" if shows_password and "password" in server else ""
    user = f"{quote(server.get('user', ''), safe='')}{password}@" if "user" in server or password else ""
    host, port = server.get("host", ""), server.get("port")
    query = {key: server[key] for key in ("sslmode",) if key in server and "asyncpg" not in scheme}
    if not host or host.startswith("/"):
        address, query = "", query | {key: server[key] for key in ("host", "port") if key in server}
    else:
        address = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
    return f"{scheme}://{user}{address}/{database.name}{'?' if query else ''}{urlencode(query, safe='/')}"
