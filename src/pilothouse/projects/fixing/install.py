"""What a project's boot wrote in a checkout, which is no part of a fix."""

from pilothouse.access.platform import Platform
from pilothouse.projects.app_tools.files import tools_path
from pilothouse.projects.app_tools.listing import listed_models
from pilothouse.projects.models import Project
from pilothouse.sandboxes.models import Sandbox


def install_paths(platform: Platform, sandbox: Sandbox) -> list[str]:
    with platform.database.read(sandbox.tenant_id) as session:
        project = session.get(Project, sandbox.project_id) if sandbox.project_id else None
    if project is None:
        return []
    is_bootstrapped = (sandbox.boot_spec or {}).get("kind") == "bootstrap"
    mounted = project.preflight.get("paths", []) if is_bootstrapped else []
    models = listed_models(project.app_models)
    chosen = [models[choice["model"]] for choice in project.schema_tools if choice["model"] in models]
    return [*mounted, *(tools_path(each.noun) for each in chosen if not each.refusal)]
