"""Projects, as a caller sees them."""

from collections.abc import Sequence

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.schemas import ProjectRow
from pilothouse.projects.setup.reading import pending_counts, setup_summaries
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import checked_row


def list_projects(projects: Projects, caller: Caller) -> list[ProjectRow]:
    caller.require_any_scope("runs:read", "evals:write")
    with projects.platform.database.read(caller.tenant_id) as session:
        found = session.scalars(select(Project).order_by(Project.created_at.desc(), Project.id)).all()
    return project_rows(projects, found) if found else []


def project_row(projects: Projects, project: Project) -> ProjectRow:
    return project_rows(projects, [project])[0]


def project_rows(projects: Projects, found: Sequence[Project]) -> list[ProjectRow]:
    """Of one tenant. Each fact is one query for all of them."""
    with projects.platform.database.read(found[0].tenant_id) as session:
        current = select(Sandbox).where(Sandbox.id.in_([project.sandbox_id for project in found]))
        sandboxes = {sandbox.project_id: sandbox for sandbox in session.scalars(current)}
    rows = [ProjectRow.model_validate(project) for project in found]
    setups, waiting = setup_summaries(projects.platform, found), pending_counts(projects.platform, found)
    for row in rows:
        row.setup, row.pending_input_requests = setups[row.id], waiting[row.id]
        if sandbox := sandboxes.get(row.id):
            row.sandbox = checked_row(projects.sandboxes, sandbox)
    return rows
