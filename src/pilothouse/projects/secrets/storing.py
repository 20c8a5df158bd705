"""Where a variable's value is kept."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.access.vault import UNMASKED
from pilothouse.core.database import new_id, now
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.sandboxes.models import Sandbox

SHORTEST_MASKED = 8


def variables_of(session: Session, project_id: str) -> list[ProjectSecret]:
    query = select(ProjectSecret).filter_by(project_id=project_id, kind="env")
    return sorted(session.scalars(query), key=lambda secret: secret.name)


def lent_keys(session: Session, project_id: str) -> list[ProjectSecret]:
    return [each for each in variables_of(session, project_id) if each.source == "organization_key"]


def secret_values(platform: Platform, session: Session, project: Project) -> dict[str, str]:
    """By the variable's name."""
    kept = {name.removesuffix(UNMASKED): name for name in platform.vault.names(session, project.vault_prefix)}
    stored = (each for each in variables_of(session, project.id) if each.vault_name in kept)
    return {each.name: platform.vault.get(session, kept[each.vault_name]) for each in stored}


def store(platform: Platform, session: Session, project: Project, secret: ProjectSecret, value: str | None) -> None:
    """`value` is for the vault, and None where the row says all."""
    secret.project_id, secret.updated_at = project.id, now()
    forget_value(platform, session, project, secret.vault_name)
    if value is not None:
        platform.vault.put(session, secret.vault_name + UNMASKED * (len(value) < SHORTEST_MASKED), value)
    session.merge(secret)
    session.flush()


def remove(platform: Platform, session: Session, project: Project, secret: ProjectSecret) -> None:
    forget_value(platform, session, project, secret.vault_name)
    session.delete(secret)


def forget_former_values(platform: Platform, sandbox: Sandbox) -> None:
    if sandbox.project_id:
        with platform.database.write(sandbox.tenant_id) as session:
            for name in platform.vault.names(session, _former(sandbox.id)):
                platform.vault.retire(session, name)


def forget_value(platform: Platform, session: Session, project: Project, vault_name: str) -> None:
    """A sandbox that was given it may yet print it, so it stays masked for as long as that one lasts."""
    vault, vault_name = platform.vault, vault_name.removesuffix(UNMASKED)
    sandbox = session.get(Sandbox, project.sandbox_id) if project.sandbox_id else None
    if sandbox and not sandbox.is_released and vault_name in vault.names(session, vault_name):
        vault.put(session, _former(sandbox.id) + new_id(), vault.get(session, vault_name))
    vault.delete(session, vault_name)
    vault.delete(session, vault_name + UNMASKED)


def _former(sandbox_id: str) -> str:
    return f"former values/{sandbox_id}/"
