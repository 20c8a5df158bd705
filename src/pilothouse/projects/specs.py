"""How a project boots, by its settings as they are now."""

from pilothouse.access.platform import Platform
from pilothouse.projects.app_tools.steps import schema_tools_steps
from pilothouse.projects.models import Project
from pilothouse.projects.records import load_project
from pilothouse.projects.secrets.environment import boot_variables
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.bootstrap.specs import bootstrap_spec, installed_spec
from pilothouse.sandboxes.models import Sandbox


def spec_of_sandbox(platform: Platform, sandbox: Sandbox) -> BootSpec:
    project = load_project(platform, sandbox.tenant_id, sandbox.project_id or "")
    env, secrets = boot_variables(platform, project)
    return spec_of(platform, project, sandbox.repository_ref).model_copy(update={"env": env, "secrets": secrets})


def spec_of(platform: Platform, project: Project, ref: str | None) -> BootSpec:
    """Less its variables."""
    steps, fields = schema_tools_steps(project), {"start_url": project.start_url, "keep_on_failure": True}
    if ref and ref == project.install_branch:
        return installed_spec(steps, **fields)
    return bootstrap_spec(platform.settings, "without_console", steps, **fields)
