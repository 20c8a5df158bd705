"""Who may decide what a repository's code is handed."""

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Scope
from pilothouse.access.platform import Platform
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.projects.secrets.names import reroutes
from pilothouse.projects.secrets.storing import lent_keys


def require_managing(caller: Caller, secret: ProjectSecret, scope: Scope | None = None) -> None:
    caller.require("manage_project_secrets", secret, scope=scope)
    if secret.source == "organization_key":
        caller.require("manage_credentials", secret, scope=scope)


def require_setting(
    platform: Platform, caller: Caller, project: Project, secrets: list[ProjectSecret], scope: Scope | None = None
) -> None:
    """That covers what they replace, and a lent key that they could send elsewhere."""
    with platform.database.read(caller.tenant_id) as session:
        lent = lent_keys(session, project.id)
    touched = [key for key in lent if any(each.name == key.name or reroutes(each.name) for each in secrets)]
    for secret in *secrets, *touched:
        require_managing(caller, secret, scope)
