"""Finds the statements after which an app can be given its console."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.entries import MAKERS, Entry, find_factory
from pilothouse.sandboxes.guest.layout import Layout
from pilothouse.sandboxes.guest.sources import ROOT, Sources, called_name

Way = Literal["mount", "flask", "wsgi", "asgi"]


@dataclass(frozen=True)
class Site:
    file: PurePosixPath
    statement: ast.stmt
    # Of the variable that holds the app.
    name: str
    way: Way


def find_sites(sources: Sources, layout: Layout, entry: Entry) -> list[Site]:
    """They are all in one folder."""
    if layout.framework == "django":
        return list(_django_sites(sources, entry))
    way: Way = "flask" if layout.framework == "flask" else "mount"
    body = sources.python(entry.file).body
    made = next((each for each in body if _assigned(each) == entry.name), None)
    factory: Entry | None = entry
    if made:
        home = layout.project.folder if layout.project else ROOT
        factory = find_factory(sources, home, called_name(getattr(made, "value", None)), entry.file)
    # Where the app is made, the mount comes before any route that catches every path.
    if factory and (site := _in_factory(sources, factory, way)):
        return [site]
    if made is None:
        raise Invalid(f"{entry.name}() in {entry.file} keeps its app in no variable, on which to mount the console.")
    return [Site(entry.file, made, entry.name, way)]


def _django_sites(sources: Sources, entry: Entry) -> Iterator[Site]:
    """Both of wsgi.py and asgi.py, as nothing says which is deployed."""
    for file in dict.fromkeys([entry.file, entry.file.with_name("wsgi.py"), entry.file.with_name("asgi.py")]):
        module, name = sources.python(file), entry.name if file == entry.file else "application"
        is_asgi = file.stem == "asgi" or "get_asgi_application" in map(called_name, ast.walk(module))
        binding = [each for each in module.body if _binds(each, name)]
        if binding:
            yield Site(file, binding[-1], name, "asgi" if is_asgi else "wsgi")


def _in_factory(sources: Sources, factory: Entry, way: Way) -> Site | None:
    functions = (each for each in sources.python(factory.file).body if isinstance(each, ast.FunctionDef))
    body = next((each.body for each in functions if each.name == factory.name), [])
    apps = [each for each in body if _assigned(each) and called_name(getattr(each, "value", None)) in MAKERS]
    returned = {each.value.id for each in body if isinstance(each, ast.Return) and isinstance(each.value, ast.Name)}
    made = max(apps, key=lambda each: _assigned(each) in returned, default=None)
    return Site(factory.file, made, _assigned(made), way) if made else None


def _assigned(statement: ast.AST) -> str:
    if not (isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value):
        return ""
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    return target.id if isinstance(target, ast.Name) else ""


def _binds(statement: ast.stmt, name: str) -> bool:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return statement.name == name
    return any(_assigned(each) == name for each in ast.walk(statement))
