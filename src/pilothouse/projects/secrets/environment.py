"""What a project hands its app."""

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.projects.models import Project, ProjectSecret


def boot_variables(platform: Platform, project: Project) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are not secret, and those that are."""
    with platform.database.read(project.tenant_id) as session:
        stored = session.scalars(select(ProjectSecret).filter_by(project_id=project.id, kind="env")).all()
        secrets = {each.name: platform.vault.get(session, each.vault_name) for each in stored if each.source == "value"}
    return {each.name: each.plain for each in stored if each.plain is not None}, secrets
