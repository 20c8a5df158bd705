"""Whether a repository can become a project, before any sandbox exists."""

from contextlib import suppress
from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid
from pilothouse.github.repositories import Repository, look_up_repository
from pilothouse.github.trees import ListedTree
from pilothouse.projects.feature import Projects
from pilothouse.projects.picking.commits import NOT_WHOLE, no_such_ref
from pilothouse.projects.picking.schemas import PreflightReport
from pilothouse.projects.picking.services import service_warnings
from pilothouse.sandboxes.bootstrap.preflight import preflight
from pilothouse.sandboxes.feature import LOCAL
from pilothouse.sandboxes.guest.project import find_project
from pilothouse.sandboxes.guest.sources import Sources


def check_repository(projects: Projects, caller: Caller, name: str, ref: str | None) -> PreflightReport:
    caller.require_any_scope("runs:read", "evals:write")
    return preflight_of(projects, caller.tenant_id, look_up_repository(projects.platform, caller, name), ref)


def preflight_of(projects: Projects, tenant_id: str, repository: Repository, ref: str | None) -> PreflightReport:
    where = {"repository": repository.name, "source": repository.source, "ref": ref}
    if not (commit := projects.commits.resolve(tenant_id, repository, ref)):
        return PreflightReport.model_validate(
            where | {"verdict": "unsupported", "reason": no_such_ref(repository, ref)}
        )
    is_local_backend = projects.platform.settings.sandbox_service == LOCAL
    found = projects.commits.study(commit, "preflight", lambda tree: _findings(tree, is_local_backend))
    return PreflightReport.model_validate(found | where | {"commit": commit.sha})


def _findings(tree: ListedTree, is_local_backend: bool) -> dict[str, Any]:
    sources, files, warnings = Sources(tree), [], [] if tree.is_whole else [NOT_WHOLE]
    with suppress(Invalid):  # The verdict names a file that does not parse.
        if project := find_project(sources):
            files = [str(path) for path in (*project.files, project.lock) if path]
            warnings += service_warnings(project.dependencies, is_local_backend=is_local_backend)
    return preflight(sources).model_dump() | {"dependency_files": files, "warnings": warnings}
