"""What a repository is, worked out from a bounded number of its files and without running any."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pilothouse.sandboxes.guest.entries import Entry, Framework, find_entry
from pilothouse.sandboxes.guest.project import Project, find_project, implied_project
from pilothouse.sandboxes.guest.sources import ROOT, Sources

_SETTINGS = re.compile(r"""DJANGO_SETTINGS_MODULE["']\]?\s*[,=]\s*["']([\w.]+)["']""")
_FRAMEWORKS: tuple[Framework, ...] = ("django", "fastapi", "flask")


@dataclass(frozen=True)
class Layout:
    """Its paths are from the repository's root. Whatever was not found is None."""

    project: Project | None
    framework: Framework | None
    entry: Entry | None
    # Where the app is run from.
    folder: PurePosixPath
    import_roots: tuple[PurePosixPath, ...]
    manage_py: PurePosixPath | None
    django_settings: str | None
    # The folder of Flask-Migrate's revisions.
    flask_migrations: PurePosixPath | None
    # An alembic.ini, or a pyproject.toml with `[tool.alembic]`.
    alembic_config: PurePosixPath | None


def read_layout(sources: Sources) -> Layout:
    project = find_project(sources)
    home = project.folder if project else ROOT
    manage_py = _django_script(sources, home)
    if manage_py and not project:
        project = implied_project(sources, manage_py)
    entry = find_entry(sources, manage_py.parent if manage_py else home)
    declared = next((name for name in _FRAMEWORKS if project and name in project.dependencies), None)
    framework = "django" if manage_py else (entry and entry.framework) or declared
    entry = entry and replace(entry, framework=framework)
    root = manage_py.parent if manage_py else entry.import_root if entry else home
    folder = root.parent if root.name == "src" and not manage_py and root != home else root
    naming = (sources.text(path) for path in (manage_py, entry and entry.file) if path)
    settings = next(filter(None, map(_SETTINGS.search, naming)), None)
    flask_migrations = _flask_migrations(sources, home) if framework == "flask" else None
    return Layout(
        project=project,
        framework=framework,
        entry=entry,
        folder=folder,
        import_roots=tuple(dict.fromkeys([entry.import_root if entry else root, root, folder])),
        manage_py=manage_py,
        django_settings=settings[1] if settings else None,
        flask_migrations=flask_migrations,
        alembic_config=None if manage_py or flask_migrations else _alembic_config(sources, home),
    )


def _django_script(sources: Sources, home: PurePosixPath) -> PurePosixPath | None:
    """Flask apps have a manage.py too."""
    return next(
        (path for path in sources.matching(r"manage\.py", home, most=3) if "django" in sources.text(path)), None
    )


def _flask_migrations(sources: Sources, home: PurePosixPath) -> PurePosixPath | None:
    scripts = sources.matching(r"env\.py", home, inside="migrations|alembic", most=2)
    return next((path.parent for path in scripts if "current_app" in sources.text(path)), None)


def _alembic_config(sources: Sources, home: PurePosixPath) -> PurePosixPath | None:
    pyproject = home / "pyproject.toml"
    own = pyproject if "[tool.alembic]" in sources.text(pyproject) else None
    return next(iter(sources.matching(r"alembic\.ini", home, most=1)), own)
