"""A project's two ways to sign in, as they are kept.

Each is a JSON document in the vault. What must be masked on its own is kept beside it, a value to an entry.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.access.vault import UNMASKED
from pilothouse.browser.protocol import SignIn
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.projects.secrets.names import ACCOUNT, STORAGE_STATE
from pilothouse.projects.secrets.storing import SHORTEST_MASKED, forget_value
from pilothouse.sandboxes.browsing.storage import StorageState

KINDS = {ACCOUNT: "sign_in", STORAGE_STATE: "storage_state"}


class Kept(NamedTuple):
    secret: ProjectSecret
    document: dict[str, Any]


def secret_named(project: Project, name: str) -> ProjectSecret:
    """Not yet stored: the subject of a permission check."""
    return ProjectSecret(tenant_id=project.tenant_id, project_id=project.id, name=name, kind=KINDS[name])


def keep(
    platform: Platform, session: Session, secret: ProjectSecret, document: dict[str, Any], masked: Iterable[str]
) -> None:
    _empty_vault(platform, session, secret)
    session.merge(secret)
    platform.vault.put(session, secret.vault_name + UNMASKED, json.dumps(document))
    for number, value in enumerate({value for value in masked if len(value) >= SHORTEST_MASKED}):
        platform.vault.put(session, f"{_masked_prefix(secret)}{number}", value)


def forget(platform: Platform, session: Session, project: Project, name: str) -> None:
    if secret := session.get(ProjectSecret, (project.id, name)):
        _empty_vault(platform, session, secret)
        session.delete(secret)


def find_kept(platform: Platform, session: Session, project: Project, name: str) -> Kept | None:
    secret = session.get(ProjectSecret, (project.id, name))
    if secret is None or secret.kind != KINDS.get(name):
        return None
    return Kept(secret, json.loads(platform.vault.get(session, secret.vault_name + UNMASKED)))


def saved_sign_in(platform: Platform, project: Project) -> StorageState | None:
    with platform.database.read(project.tenant_id) as session:
        kept = find_kept(platform, session, project, STORAGE_STATE)
    return kept.document if kept else None


def saved_account(platform: Platform, project: Project) -> SignIn | None:
    with platform.database.read(project.tenant_id) as session:
        kept = find_kept(platform, session, project, ACCOUNT)
    return SignIn(url=kept.document.pop("login_url"), **kept.document) if kept else None


def masked_values(platform: Platform, session: Session, project: Project) -> list[str]:
    prefixes = [_masked_prefix(secret_named(project, name)) for name in KINDS]
    return [platform.vault.get(session, name) for each in prefixes for name in platform.vault.names(session, each)]


def _empty_vault(platform: Platform, session: Session, secret: ProjectSecret) -> None:
    project = session.get_one(Project, secret.project_id)
    for name in [secret.vault_name, *platform.vault.names(session, _masked_prefix(secret))]:
        forget_value(platform, session, project, name)


def _masked_prefix(secret: ProjectSecret) -> str:
    return f"{secret.vault_name}/masked/"
