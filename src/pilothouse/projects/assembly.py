"""The jobs and callbacks of every part of projects."""

from functools import partial

from sqlalchemy import select

from pilothouse.projects.booting import on_settled
from pilothouse.projects.evaluating.for_runs import ProjectsForRuns
from pilothouse.projects.evaluating.target import follow_sandbox
from pilothouse.projects.explorer.jobs import register_explorer
from pilothouse.projects.feature import Projects
from pilothouse.projects.installing.following import follow_pull_request, forget_pull_requests
from pilothouse.projects.models import Project
from pilothouse.projects.secrets.storing import forget_former_values
from pilothouse.projects.setup.jobs import register_setup
from pilothouse.projects.specs import spec_of_sandbox
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import SETTLED_JOB


def assemble_projects(projects: Projects) -> None:
    projects.sandboxes.project_spec = partial(spec_of_sandbox, projects.platform)
    projects.platform.jobs.register(SETTLED_JOB, partial(on_settled, projects))
    current = select(Sandbox.tenant_id, Sandbox.id.label("sandbox_id"), Sandbox.status)
    current = current.join(Project, Project.sandbox_id == Sandbox.id)
    projects.platform.jobs.recover(SETTLED_JOB, current.where(Sandbox.status.in_(("ready", "failed"))))
    projects.on_new_sandbox.append(follow_sandbox)
    projects.sandboxes.before_release.append(partial(forget_former_values, projects.platform))
    register_explorer(projects)
    projects.sandboxes.after_pull_request_state.append(partial(follow_pull_request, projects.platform))
    projects.on_delete.append(forget_pull_requests)
    projects.evaluations.projects = ProjectsForRuns(projects)
    register_setup(projects)
