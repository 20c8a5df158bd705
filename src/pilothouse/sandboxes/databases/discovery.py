"""Which variables an app takes its databases from, read from its code and its .env files. None of it runs."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.guest.sources import ROOT, Sources
from pilothouse.sandboxes.guest.variable_reads import variable_reads

MOST_FILES = 60
URL_VARIABLE = re.compile(
    r"(?!PILOTHOUSE_)(?:\w+_)?(?:DATABASE|DB|POSTGRES(?:QL)?|PG|MYSQL|MONGO(?:DB)?)_(?:UR[LI]|DSN)"
)
NAME_VARIABLE = re.compile(r"(POSTGRES(?:QL)?_|PG_?|DATABASE_|DB_|MYSQL_)(?:DB|NAME|DATABASE|DB_?NAME)")
_LIKELY_FILE = re.compile(r"settings|conf|database|\bdb\b|session|engine|\benv\b|main|app\.py|[aw]sgi|models")
_WORTH_PARSING = re.compile(r"(?i)database|db_|\.db\(|postgres|pg_|mysql|mongo")
_SQLITE = re.compile(r"sqlite(\+\w+)?:///|backends\.sqlite3")
EXAMPLE_FILES = (".env.example", ".env.sample", ".env.template", ".env.dist", "env.example")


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
        for each in variable_reads(sources.python(file)) if _WORTH_PARSING.search(sources.text(file)) else ():
            read[each.name] = read.get(each.name) or each.default
            # An app with a PostgreSQL driver for production often does without the variable, on SQLite.
            if URL_VARIABLE.fullmatch(each.name) and (sqlite := _SQLITE.search(sources.text(file))):
                fallbacks[each.name] = f"sqlite{sqlite[1] or ''}://"
    folders = dict.fromkeys([ROOT, home, layout.folder])

    def values(*names: str) -> dict[str, str]:
        paths: list[PurePosixPath] = [folder / name for folder in folders for name in names]
        return {name: value for path in paths if path in sources for name, value in sources.dotenv(path).items()}

    return Variables(read, values(".flaskenv", ".env"), fallbacks | values(*EXAMPLE_FILES))
