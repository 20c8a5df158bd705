"""Gives a checkout its databases, and the modules that keep it from any other."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.databases import inside
from pilothouse.sandboxes.databases.choosing import Choice, Chooser
from pilothouse.sandboxes.databases.discovery import NAME_VARIABLE, URL_VARIABLE, discover_variables
from pilothouse.sandboxes.databases.inside.plan import PLAN, POSTGRESQL, Plan, label_of, parse_url
from pilothouse.sandboxes.databases.postgres import create_database
from pilothouse.sandboxes.guest.environment import GUARD_IMPORT, link, modules_of
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.workspace import Workspace, write_whole

SETTINGS_MODULE = "pilothouse_sandbox_settings"
_MODULES = {
    "sitecustomize": f"{GUARD_IMPORT}\n\npilothouse_sandbox.hooks.run_hidden_module(__name__, __file__)\n",
    SETTINGS_MODULE: (
        "from pilothouse_sandbox.django_settings import sandbox_settings\n\nglobals().update(sandbox_settings())\n"
    ),
}


@dataclass(frozen=True)
class Provided:
    # They go over `env`, whose PYTHONPATH and DJANGO_SETTINGS_MODULE they take in.
    variables: dict[str, str] = field(repr=False)
    log_lines: list[str]


def provide(workspace: Workspace, inherited: Mapping[str, str], env: Mapping[str, str]) -> Provided:
    """`env` is what the checkout and its boot spec set. Called again, it keeps the databases that are there."""
    try:
        return _provide(workspace, inherited, env)
    except Invalid as refusal:
        raise BootFailed(refusal.message) from None


def provided_variables(workspace: Workspace) -> dict[str, str]:
    return Plan(workspace.path).variables if (workspace.databases / PLAN).exists() else {}


def _provide(workspace: Workspace, inherited: Mapping[str, str], env: Mapping[str, str]) -> Provided:
    sources = Sources(FolderTree(workspace.app))
    layout = read_layout(sources)
    workspace.databases.mkdir(exist_ok=True)
    choices: list[Choice] = []
    if sources.matching(r".+\.py", most=1):
        choices += Chooser(workspace, layout, discover_variables(sources, layout), inherited, env).choices()
    chosen = _chosen(env, by_name_too=layout.framework != "django")
    notes = [f"{name} is set by env, so it is left alone and never dropped" for name in chosen if _is_usual(name)]
    for choice in choices:
        database = choice.database
        if database.kind == POSTGRESQL and database.place not in chosen.values():
            create_database(workspace, database.name, database.server)
        notes.append(f"{choice.variable} is the {label_of(database.kind)} database {database.name}")
    variables = {choice.variable: choice.value for choice in choices}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(modules_of(workspace)), env.get("PYTHONPATH")]))
    if django_settings := env.get("DJANGO_SETTINGS_MODULE") or layout.django_settings:
        variables["DJANGO_SETTINGS_MODULE"] = SETTINGS_MODULE
        notes.append(f"Django boots on {SETTINGS_MODULE}, which replaces the databases of {django_settings}")
    plan = {"variables": variables, "chosen": chosen, "django_settings": django_settings, "has_server": "PGHOST" in env}
    _write_modules(workspace, json.dumps(plan))
    return Provided(variables, [f"# sandbox database: {note}" for note in notes])


def _chosen(env: Mapping[str, str], *, by_name_too: bool) -> dict[str, list[str]]:
    urls = {name: parse_url(value) for name, value in env.items() if not value.startswith("http")}
    chosen = {name: database.place for name, database in urls.items() if database}
    names = [name for name in env if by_name_too and NAME_VARIABLE.fullmatch(name)]
    return chosen | {name: [POSTGRESQL, env[name]] for name in names}


def _is_usual(variable: str) -> bool:
    return bool(URL_VARIABLE.fullmatch(variable) or NAME_VARIABLE.fullmatch(variable))


def _write_modules(workspace: Workspace, plan: str) -> None:
    link(modules_of(workspace) / "pilothouse_sandbox", Path(inside.__file__).parent)
    for name, text in _MODULES.items():
        (modules_of(workspace) / f"{name}.py").write_text(text, encoding="utf-8")
    write_whole(workspace.databases / PLAN, plan)
