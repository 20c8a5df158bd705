"""A repository's files, read and parsed but never run."""

import ast
import heapq
import os
import re
import tomllib
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property
from io import StringIO
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from dotenv import dotenv_values

from pilothouse.core.errors import Invalid

if TYPE_CHECKING:  # It brings the database and an HTTP client, which a boot's steps should not wait for.
    from pilothouse.github.trees import Tree

Rank = Callable[[str], int]

ROOT = PurePosixPath()
# Its files can be read by name, and no search finds them.
OWN_FOLDER = ".pilothouse/"
DEEPEST = 6
LARGEST_FILE = 1024 * 1024
LONGEST_VALUE = 2000
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
NOT_THE_APP = re.compile(r"\..*|tests?|docs?|examples?|node_modules|site-packages|venv|__pycache__|versions|vendor")


class FolderTree:
    """A folder as it is now, less what `Sources` would pass over. No link is followed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def paths(self) -> Collection[str]:
        return self._paths

    def read(self, path: str, largest: int = LARGEST_FILE) -> bytes | None:
        file = self._folder / path
        return file.read_bytes() if path in self._paths and file.stat().st_size <= largest else None

    @cached_property
    def _paths(self) -> set[str]:
        found, folders = set(), [""]
        for folder in folders:
            with os.scandir(self._folder / folder) as entries:
                for entry in entries:
                    if entry.is_file(follow_symlinks=False):
                        found.add(folder + entry.name)
                    elif entry.is_dir(follow_symlinks=False) and is_listed(f"{folder}{entry.name}/"):
                        folders.append(f"{folder}{entry.name}/")
        return found


class Sources:
    """Each file is read at most once, as a read may be a call to GitHub."""

    def __init__(self, tree: "Tree") -> None:
        self._tree = tree
        self._read: dict[PurePosixPath, bytes] = {}
        self._modules: dict[PurePosixPath, ast.Module] = {}
        # The names in each folder. A repository has far fewer folders than files, and plain text is quicker than paths.
        names = defaultdict(set)
        for path in tree.paths():
            folder, slash, name = path.rpartition("/")
            names[folder + slash].add(name)
        self._names = {folder: each for folder, each in names.items() if _is_searched(folder)}
        self._own_names = names[OWN_FOLDER]

    def __contains__(self, path: PurePosixPath) -> bool:
        folder = _prefix(path.parent)
        return path.name in (self._own_names if folder == OWN_FOLDER else self._names.get(folder, ()))

    def matching(
        self, name: str, under: PurePosixPath = ROOT, *, most: int, inside: str = ".*", first: Rank = lambda path: 0
    ) -> list[PurePosixPath]:
        """`name` and `inside` are patterns for a file's name and its folder's. By `first`, and then the shallowest."""
        prefix, is_named, is_inside = _prefix(under), re.compile(name).fullmatch, re.compile(inside).fullmatch
        folders = (each for each in self._names if each.startswith(prefix) and is_inside(each[:-1].rpartition("/")[2]))
        paths = (folder + each for folder in folders for each in filter(is_named, self._names[folder]))
        best = heapq.nsmallest(most, paths, key=lambda path: (first(path), path.count("/"), path))
        return [PurePosixPath(path) for path in best]

    def text(self, path: PurePosixPath) -> str:
        """Empty where there is no such file."""
        return decoded(self.content(path))

    def toml(self, path: PurePosixPath) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise Invalid(f"{path} is not valid TOML: {error}.") from None

    def dotenv(self, path: PurePosixPath) -> dict[str, str]:
        """`${NAME}` stands for an earlier line's value, and never for a variable of the console's."""
        values: dict[str, str] = {}
        for name, value in dotenv_values(stream=StringIO(self.text(path)), interpolate=False).items():
            filled = _REFERENCE.sub(lambda found: values.get(found[1]) or found[2] or "", (value or "")[:LONGEST_VALUE])
            values[name] = filled[:LONGEST_VALUE]
        return values

    def python(self, path: PurePosixPath) -> ast.Module:
        """Of a file that this Python cannot parse whole, the top-level statements that it can."""
        if path not in self._modules:
            self._modules[path] = _parsed(self.content(path)) or _parsed_in_parts(self.text(path))
        return self._modules[path]

    def content(self, path: PurePosixPath) -> bytes:
        if path not in self._read:
            self._read[path] = (self._tree.read(str(path)) if path in self else None) or b""
        return self._read[path]


def decoded(content: bytes) -> str:
    """PowerShell's `pip freeze >` writes UTF-16."""
    return content.decode("utf-16" if content[:2] == b"\xff\xfe" else "utf-8-sig", errors="replace")


def called_name(node: ast.AST | None) -> str:
    """`FastAPI` of `fastapi.FastAPI()`. Empty for what is no call."""
    function = node.func if isinstance(node, ast.Call) else None
    return function.id if isinstance(function, ast.Name) else getattr(function, "attr", "")


def _parsed(source: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parsed_in_parts(text: str) -> ast.Module:
    body, line = [], 0
    for part in re.split(r"\n(?=[A-Za-z_@])", text):
        if module := _parsed(part):
            body += ast.increment_lineno(module, line).body
        line += part.count("\n") + 1
    return ast.Module(body, [])


def _prefix(folder: PurePosixPath) -> str:
    return "" if folder == ROOT else f"{folder}/"


def is_listed(folder: str) -> bool:
    return folder == OWN_FOLDER or _is_searched(folder)


def _is_searched(path: str) -> bool:
    folders = path.split("/")[:-1]
    return len(folders) <= DEEPEST and not any(map(NOT_THE_APP.fullmatch, folders))
