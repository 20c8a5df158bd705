"""Where a variable's value is kept."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.access.vault import UNMASKED
from pilothouse.core.database import now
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
    values = platform.vault.get_each(session, platform.vault.names(session, project.vault_prefix))
    kept = {name.removesuffix(UNMASKED): value for name, value in values.items()}
    return {each.name: kept[each.vault_name] for each in variables_of(session, project.id) if each.vault_name in kept}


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


def forget_value(platform: Platform, session: Session, project: Project, *vault_names: str) -> None:
    """A sandbox that was given it may yet print it, so it stays masked for as long as that one lasts."""
    vault, names = platform.vault, [name.removesuffix(UNMASKED) for name in vault_names]
    sandbox = session.get(Sandbox, project.sandbox_id) if project.sandbox_id else None
    if names and sandbox and not sandbox.is_released:
        vault.add_under(session, _former(sandbox.id), vault.get_each(session, names).values())
    vault.delete(session, *names, *(name + UNMASKED for name in names))


def _former(sandbox_id: str) -> str:
    return f"former values/{sandbox_id}/"
