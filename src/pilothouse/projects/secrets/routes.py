from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.secrets import reading, saving
from pilothouse.projects.secrets.dotenv import read_dotenv
from pilothouse.projects.secrets.schemas import (
    Dotenv,
    DotenvSecrets,
    GivenSecret,
    SavedSecret,
    SavedSecrets,
    SecretList,
    SecretsChange,
    SecretValue,
    SecretVerdicts,
)

router = APIRouter(prefix="/api/projects", tags=["Projects"])


@router.post("/check_secrets")
def check_project_secrets(change: SecretsChange, projects: ProjectsDep, caller: CallerDep) -> SecretVerdicts:
    """What saving these would refuse or warn of. It stores nothing."""
    return SecretVerdicts(secrets=reading.verdicts_on(projects.platform, caller, change.secrets))


@router.post("/read_dotenv")
def read_project_dotenv(dotenv: Dotenv, caller: CallerDep) -> DotenvSecrets:
    """The variables in the text of a `.env` file. It stores nothing."""
    return read_dotenv(caller, dotenv.text)


@router.get("/{project_id}/secrets")
def list_project_secrets(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SecretList:
    return SecretList(secrets=reading.list_secrets(projects.platform, caller, project_id))


@router.put("/{project_id}/secrets")
def set_project_secrets(
    project_id: str, change: SecretsChange, projects: ProjectsDep, caller: CallerDep
) -> SavedSecrets:
    """Sets all of these or none, and leaves the others as they are."""
    warnings = saving.set_secrets(projects.platform, caller, project_id, change.secrets)
    return SavedSecrets(secrets=reading.list_secrets(projects.platform, caller, project_id), warnings=warnings)


@router.put("/{project_id}/secrets/{name}")
def set_project_secret(
    project_id: str, name: str, value: SecretValue, projects: ProjectsDep, caller: CallerDep
) -> SavedSecret:
    given = GivenSecret(name=name, **dict(value))
    warnings = saving.set_secrets(projects.platform, caller, project_id, [given])
    rows = {row.name: row for row in reading.list_secrets(projects.platform, caller, project_id)}
    return SavedSecret(secret=rows[given.name], warnings=warnings)


@router.delete("/{project_id}/secrets/{name}", status_code=204)
def remove_project_secret(project_id: str, name: str, projects: ProjectsDep, caller: CallerDep) -> None:
    saving.remove_secret(projects.platform, caller, project_id, name)
