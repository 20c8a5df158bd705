"""Finds the object that a server is given, by reading the code."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from pilothouse.sandboxes.guest.sources import Sources, called_name

Framework = Literal["fastapi", "django", "flask"]

MOST_FILES = 24
# The likeliest first.
_FILE_NAMES = ("asgi", "wsgi", "main", "app", "server", "application", "api", "run", "web", "factory", "__init__")
_PLACES = {f"{name}.py": place for place, name in enumerate(_FILE_NAMES)}
_USUAL_NAMES = ("app", "application")
MAKERS: dict[str, Framework] = {
    "FastAPI": "fastapi",
    "Starlette": "fastapi",
    "Flask": "flask",
    "APIFlask": "flask",
    "get_asgi_application": "django",
    "get_wsgi_application": "django",
}
_WRAPPERS = ("wrap_asgi", "wrap_wsgi", "DispatcherMiddleware", "ProtocolTypeRouter")
_FACTORY = re.compile(r"(?:create|make|build|get|init)_(?:\w+_)?(?:app|application|api|server)")
_MOUNTS = re.compile(r"pilothouse|wrap_[aw]sgi", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    file: PurePosixPath
    # The folder that `module` is imported from.
    import_root: PurePosixPath
    module: str
    name: str
    is_factory: bool
    framework: Framework | None

    @property
    def target(self) -> str:
        return f"{self.module}:{self.name}{'()' if self.is_factory else ''}"


def find_entry(sources: Sources, folder: PurePosixPath) -> Entry | None:
    """The app that mounts the console, where one plainly does. An object goes before the factory that makes it."""
    found = _candidates(sources, folder)
    factories = {each.name: each for each, _ in found if each.is_factory}

    def merit(candidate: tuple[Entry, str]) -> tuple[bool, ...]:
        entry, maker = candidate
        factory = factories.get(maker)
        mounts = any(_MOUNTS.search(sources.text(each.file)) for each in (entry, factory) if each)
        return mounts, maker in _WRAPPERS, not entry.is_factory, entry.name in _USUAL_NAMES, entry.file.stem == "wsgi"

    return max(found, key=merit)[0] if found else None


def find_factory(sources: Sources, folder: PurePosixPath, name: str, used_in: PurePosixPath) -> Entry | None:
    """The one in the same file, or else the only one of that name."""
    named = [each for each, _ in _candidates(sources, folder) if each.is_factory and each.name == name]
    return next((each for each in named if each.file == used_in or len(named) == 1), None)


def _candidates(sources: Sources, folder: PurePosixPath) -> list[tuple[Entry, str]]:
    files = sources.matching(r"[A-Za-z_]\w*\.py", folder, most=MOST_FILES, first=_rank)
    return [each for file in files for each in _entries_in(sources, file, folder)]


def _rank(path: str) -> int:
    """By depth, at which a file with no telling name counts as two folders deeper, and then by name."""
    place = _PLACES.get(path.rpartition("/")[2], len(_PLACES))
    depth = path.count("/") - ("src/" in path) + (0 if place < _PLACES["__init__.py"] else 2)
    return depth * 100 + place


def _entries_in(sources: Sources, file: PurePosixPath, folder: PurePosixPath) -> Iterator[tuple[Entry, str]]:
    """Each with the name of what is called to make it."""
    module = sources.python(file)
    root, dotted = _importing(sources, file, folder)
    functions = [node for node in module.body if isinstance(node, ast.FunctionDef)]
    factories = {node.name: made for node in functions if (made := _framework_made_in(node))}
    for node in module.body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target, maker = node.targets[0] if isinstance(node, ast.Assign) else node.target, called_name(node.value)
            wraps_django = _framework_made_in(node) == "django"  # Such as WhiteNoise(get_wsgi_application()).
            is_app = maker in (*MAKERS, *_WRAPPERS, *factories) or _FACTORY.fullmatch(maker) or wraps_django
            if is_app and isinstance(target, ast.Name):
                yield Entry(file, root, dotted, target.id, False, _framework_made_in(module)), maker
    for function in functions:
        if function.name in factories and len(function.args.args) <= len(function.args.defaults):
            yield Entry(file, root, dotted, function.name, True, factories[function.name]), ""


def _framework_made_in(node: ast.AST) -> Framework | None:
    return next((MAKERS[name] for name in map(called_name, ast.walk(node)) if name in MAKERS), None)


def _importing(sources: Sources, file: PurePosixPath, folder: PurePosixPath) -> tuple[PurePosixPath, str]:
    """A folder is part of the module's name if it is a package, or if the file imports from it as one."""
    text, root = sources.text(file), file.parent
    named = set(re.findall(r"^\s*(?:from|import) (\w+)", text, re.MULTILINE))
    if root != folder and re.search(r"^\s*from \.", text, re.MULTILINE):
        root = root.parent
    while root != folder and root / "__init__.py" in sources:
        root = root.parent
    for each in (root, *root.parents):
        if each.name in named and each != folder and each.is_relative_to(folder):
            root = each.parent
    parts = file.with_suffix("").relative_to(root).parts
    return root, ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)
