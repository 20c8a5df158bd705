"""Which variables an app takes its databases from, read from its code and its .env files. None of it runs."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.guest.sources import ROOT, Sources, called_name

MOST_FILES = 60
URL_VARIABLE = re.compile(
    r"(?!PILOTHOUSE_)(?:\w+_)?(?:DATABASE|DB|POSTGRES(?:QL)?|PG|MYSQL|MONGO(?:DB)?)_(?:UR[LI]|DSN)"
)
NAME_VARIABLE = re.compile(r"(POSTGRES(?:QL)?_|PG_?|DATABASE_|DB_|MYSQL_)(?:DB|NAME|DATABASE|DB_?NAME)")
_LIKELY_FILE = re.compile(r"settings|conf|database|\bdb\b|session|engine|\benv\b|main|app\.py|[aw]sgi|models")
_WORTH_PARSING = re.compile(r"(?i)database|db_|\.db\(|postgres|pg_|mysql|mongo")
_SQLITE = re.compile(r"sqlite(\+\w+)?:///|backends\.sqlite3")
_EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", ".env.dist", "env.example")
_READERS = ("getenv", "env", "config", "str", "db", "db_url", "dj_db_url", "get", "setdefault")


@dataclass(frozen=True)
class Variables:
    # Those that the code reads, each with the text of its default, which may be empty.
    read: dict[str, str]
    # What a committed .env gives, and what an example of one suggests.
    given: dict[str, str]
    suggested: dict[str, str]

    def value(self, name: str) -> str:
        return self.given.get(name) or self.read.get(name) or self.suggested.get(name, "")


def discover_variables(sources: Sources, layout: Layout) -> Variables:
    home = layout.project.folder if layout.project else ROOT
    files = sources.matching(r".+\.py", home, most=MOST_FILES, first=lambda path: not _LIKELY_FILE.search(path))
    read: dict[str, str] = {}
    fallbacks: dict[str, str] = {}
    for file in files:
        for name, default in _reads(sources.python(file)) if _WORTH_PARSING.search(sources.text(file)) else ():
            read[name] = read.get(name) or default
            # An app with a PostgreSQL driver for production often does without the variable, on SQLite.
            if URL_VARIABLE.fullmatch(name) and (sqlite := _SQLITE.search(sources.text(file))):
                fallbacks[name] = f"sqlite{sqlite[1] or ''}://"
    folders = dict.fromkeys([ROOT, home, layout.folder])

    def values(*names: str) -> dict[str, str]:
        paths: list[PurePosixPath] = [folder / name for folder in folders for name in names]
        return {name: value for path in paths if path in sources for name, value in sources.dotenv(path).items()}

    return Variables(read, values(".flaskenv", ".env"), fallbacks | values(*_EXAMPLE_FILES))


def _reads(module: ast.Module) -> Iterator[tuple[str, str]]:
    assignments = (node for node in module.body if isinstance(node, ast.Assign))
    constants = {node.targets[0].id: node.value for node in assignments if isinstance(node.targets[0], ast.Name)}
    for node in ast.walk(module):
        if isinstance(node, ast.ClassDef) and any("Settings" in ast.unparse(base) for base in node.bases):
            yield from _settings_fields(node)
        elif (
            isinstance(node, ast.BoolOp)
            and isinstance(node.op, ast.Or)
            and (name := next(filter(None, map(_variable_read, ast.walk(node.values[0]))), None))
        ):
            yield name, _text(node.values[-1])
        elif name := _variable_read(node):
            named = [each.value for each in getattr(node, "keywords", []) if each.arg == "default"]
            default = next(iter([*named, *getattr(node, "args", [])[1:2]]), None)
            yield name, _text(constants.get(default.id) if isinstance(default, ast.Name) else default)


def _variable_read(node: ast.AST) -> str | None:
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
        return _text(node.slice) if ast.unparse(node.value).endswith("environ") else None
    if not isinstance(node, ast.Call) or called_name(node) not in _READERS:
        return None
    function = ast.unparse(node.func)
    if function == "dj_database_url.config" or (function in ("env.db", "env.db_url") and not node.args):
        return next((_text(each.value) for each in node.keywords if each.arg in ("env", "var")), "DATABASE_URL")
    return _text(node.args[0]) if node.args and (function == "config" or "env" in function.lower()) else None


def _settings_fields(settings: ast.ClassDef) -> Iterator[tuple[str, str]]:
    """Of pydantic-settings, which reads each field from the variable of its name."""
    prefix = re.search(r"""env_prefix\W+?["'](\w*)["']""", ast.unparse(settings))
    for field in settings.body:
        if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name):
            name, default = f"{prefix[1] if prefix else ''}{field.target.id}", field.value
            if isinstance(default, ast.Call) and called_name(default) == "Field":
                named = {each.arg: each.value for each in default.keywords}
                alias = named.get("validation_alias") or named.get("alias")
                name = _text(alias) if isinstance(alias, ast.Constant) else name
                default = next(iter(default.args), named.get("default"))
            # The type says what kind of database it is, where no default does.
            implied = "postgresql://localhost" if "PostgresDsn" in ast.unparse(field.annotation) else ""
            yield name.upper(), _text(default) or implied


def _text(node: ast.AST | None) -> str:
    """What an expression spells. Of a URL that it computes, the scheme alone."""
    if isinstance(node, ast.Constant):
        return "" if node.value is None else str(node.value)
    scheme = re.search(r"[\w+]+://", ast.unparse(node)) if node else None
    return scheme[0] if scheme else ""
