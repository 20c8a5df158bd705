"""Adds to a filled store what cannot be kept in one: a running sandbox, and links to this pass's stand-ins."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.everything.filling.checkouts import add_history
from benchmarks.everything.filling.text import Writer
from benchmarks.everything.serving import Serving, Store, served
from tests.app.routes import fill
from tests.support import code, sandboxes
from tests.support.github import GitHubServer
from tests.support.projects import boot_project
from tests.support.receivers import Receiver
from tests.support.tenants import SECRET_KEY

REPOSITORY = "acme/tiny"


@dataclass
class Stage(Serving):
    ids: dict[str, Any]
    github: GitHubServer
    receiver: Receiver
    files: Path


@contextmanager
def staged(store: Store) -> Iterator[Stage]:
    with ExitStack() as stack:
        (files := store.folder / "files").mkdir()
        github, receiver = stack.enter_context(GitHubServer(files)), stack.enter_context(Receiver())
        serving = stack.enter_context(served(store, **github.settings, **code.StandIn(files / "clis").settings))
        stack.callback(sandboxes.stop_all, serving.http)  # They would outlive the console.
        # One of everything first, so that a route with a new kind of id is timed before the filling knows of it.
        ids = fill(serving.http, serving.model) | store.ids
        serving.model.script, serving.writer = serving.script, Writer(store.seed + 1)
        stage = Stage(**vars(serving), ids=ids, github=github, receiver=receiver, files=files)
        _link_github(stage)
        code.connect(stage.http)
        ids["sandbox"] = boot_project(stage.http, {"id": ids["project"]})["id"]
        ids |= add_history(stage, ids["sandbox"], ids)
        stage.http.patch(f"/api/alerts/channels/{ids['channel']}", json={"url": receiver.url}).raise_for_status()
        os.environ.update(_variables(stage))
        stack.callback(lambda: [os.environ.pop(name) for name in _variables(stage)])
        stage.settle()
        yield stage


def _link_github(stage: Stage) -> None:
    stage.github.add_repository(REPOSITORY, sandboxes.new_repository(stage.files / "tiny"))
    stage.ids["installation"] = stage.github.link_app(stage.admin, REPOSITORY).linked_as
    stage.github.connect_oauth(stage.admin, REPOSITORY)


def _variables(stage: Stage) -> dict[str, str]:
    """For the commands."""
    settings = stage.console.platform.settings
    given = {"URL": stage.url, "API_KEY": stage.key, "DATA_DIR": str(settings.data_dir)}
    given |= {"DATABASE_URL": stage.store.database_url or "", "SECRET_KEY": SECRET_KEY}
    return {f"PILOTHOUSE_{name}": value for name, value in given.items()}
