"""Projects, as a caller sees them."""

from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox
from pilothouse.projects.schemas import ProjectRow
from pilothouse.sandboxes.reading import sandbox_row


def project_row(projects: Projects, project: Project) -> ProjectRow:
    row = ProjectRow.model_validate(project)
    if sandbox := current_sandbox(projects.platform, project):
        row.sandbox = sandbox_row(sandbox)
    return row
