"""What an install may carry, and what it must."""

from contextlib import suppress

from pilothouse.core.errors import PilothouseError
from pilothouse.projects.app_tools.files import TOOLS_FOLDER
from pilothouse.projects.feature import Projects
from pilothouse.projects.installing.following import subject_of
from pilothouse.projects.installing.generated import SANDBOX_FILES, generated_files, suite_path
from pilothouse.projects.models import Project
from pilothouse.projects.picking.commits import Commit
from pilothouse.sandboxes.bootstrap.preflight import Preflight, preflight
from pilothouse.sandboxes.guest.sources import Sources
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.terms import Terms


def terms_of(projects: Projects, project: Project, sandbox: Sandbox, bootstrap: Preflight) -> Terms:
    generated = generated_files(projects.sandboxes, project, sandbox)
    allowlist = list(dict.fromkeys([*allowlist_of(project, bootstrap), *generated]))
    return Terms(subject_of(project), allowlist, generated, required=bootstrap.paths)


def allowlist_of(project: Project, bootstrap: Preflight | None) -> list[str]:
    own = [f"{TOOLS_FOLDER}/*_tools.py", SANDBOX_FILES[0], suite_path(project)]
    return [*bootstrap.paths, *own] if bootstrap else own


def bootstrap_in(projects: Projects, project: Project, sandbox: Sandbox) -> Preflight:
    """Of the commit, and not of the checkout, whose code could otherwise choose what leaves it."""
    if sandbox.commit == project.preflight.get("commit"):
        return Preflight.model_validate(project.preflight)
    commit = Commit(sandbox.tenant_id, sandbox.as_repository(), sandbox.commit or "", None)
    return projects.commits.study(commit, "bootstrap", lambda tree: preflight(Sources(tree)))


def known_bootstrap(projects: Projects, project: Project, sandbox: Sandbox | None) -> Preflight | None:
    """For a page, which is shown with no sandbox too, and while the repository cannot be read."""
    if sandbox and sandbox.is_ready and not project.has_console:
        with suppress(PilothouseError):
            return bootstrap_in(projects, project, sandbox)
    return Preflight.model_validate(project.preflight) if project.preflight else None
