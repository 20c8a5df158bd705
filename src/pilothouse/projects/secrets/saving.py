"""Sets and removes a project's variables: all that were given, or none."""

from collections import Counter
from collections.abc import Sequence

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.projects.models import Project, ProjectSecret
from pilothouse.projects.records import changing, permitted_project
from pilothouse.projects.secrets.environment import no_such_key, organization_key
from pilothouse.projects.secrets.names import ORGANIZATION_KEYS, refusal_of
from pilothouse.projects.secrets.permissions import require_managing, require_setting
from pilothouse.projects.secrets.schemas import MOST_SECRETS, GivenSecret, SecretWarning
from pilothouse.projects.secrets.storing import remove, store, variables_of
from pilothouse.projects.secrets.warnings import warnings_of

LONGEST_VALUE = 10_000


def set_secrets(
    platform: Platform, caller: Caller, project_id: str, given: Sequence[GivenSecret]
) -> list[SecretWarning]:
    project = permitted_project(platform, caller, project_id)
    if not given:
        caller.require("manage_project_secrets", project)
    warnings = check_secrets(platform, caller, project, given)
    with changing(platform, caller.tenant_id, project_id) as (session, project):
        put_secrets(platform, session, project, given, caller.label)
    return warnings


def check_secrets(
    platform: Platform, caller: Caller, project: Project, given: Sequence[GivenSecret]
) -> list[SecretWarning]:
    """Before the write begins, as the host's hook may be slow. The project need not be stored yet."""
    require_setting(platform, caller, project, [_row_of(project, each, caller.label) for each in given])
    problems = [problem for each in given if (problem := problem_with(platform, caller.tenant_id, each))]
    counts = Counter(each.name for each in given if not refusal_of(each.name))
    problems += [f"{name} is given twice. Keep one." for name, count in counts.items() if count > 1]
    if problems:
        raise Invalid(problems[0], errors=problems)
    return [warning for each in given for warning in warnings_of(each)]


def put_secrets(
    platform: Platform, session: Session, project: Project, checked: Sequence[GivenSecret], set_by: str | None
) -> None:
    names = {each.name for each in variables_of(session, project.id)} | {each.name for each in checked}
    if len(names) > MOST_SECRETS:
        raise Invalid(f"A project can have {MOST_SECRETS} variables. Remove some first.")
    for each in checked:
        store(platform, session, project, _row_of(project, each, set_by), each.value if each.secret else None)


def remove_secret(platform: Platform, caller: Caller, project_id: str, name: str) -> None:
    project = permitted_project(platform, caller, project_id)
    with platform.database.read(caller.tenant_id) as session:
        stored = {each.name: each for each in variables_of(session, project.id)}
    require_managing(caller, stored.get(name) or ProjectSecret(project_id=project.id, name=name, kind="env"))
    with changing(platform, caller.tenant_id, project_id) as (session, project):
        remove(platform, session, project, _find(session, project, name))


def problem_with(platform: Platform, tenant_id: str, given: GivenSecret) -> str | None:
    name, value = given.name, given.value
    if refusal := refusal_of(name):
        return refusal
    if given.source == "setup_assistant":
        return f"Only the setup assistant can set {name} with the source setup_assistant. Leave the source out."
    if given.source == "organization_key":
        return _problem_with_lending(platform, tenant_id, given)
    if not value or not value.strip():
        return f"{name} has no value. Give one, or leave the variable out."
    if len(value) > LONGEST_VALUE:
        return f"The value of {name} is over the limit of {LONGEST_VALUE:,} characters."
    if storable(value) != value:
        return f"The value of {name} holds a character that no variable can. Encode it, as Base64 for one."
    if not given.secret and platform.vault.scrubber(tenant_id).scrub(value) != value:
        return f"The value of {name} holds a secret. Save it as one."
    return None


def _problem_with_lending(platform: Platform, tenant_id: str, given: GivenSecret) -> str | None:
    if given.name not in ORGANIZATION_KEYS:
        return f"{given.name} cannot use the organization's key. These can: {', '.join(ORGANIZATION_KEYS)}."
    if given.value is not None:
        return f"Give {given.name} a value or the organization's key, and not both."
    if not given.consent:
        return f"The repository's code can read the organization's key in {given.name}. Send consent: true to allow it."
    return None if organization_key(platform, tenant_id, given.name) else no_such_key(given.name)


def _row_of(project: Project, given: GivenSecret, set_by: str | None) -> ProjectSecret:
    plain = None if given.secret else given.value
    return ProjectSecret(
        project_id=project.id, name=given.name, kind="env", source=given.source, plain=plain, set_by=set_by
    )


def _find(session: Session, project: Project, name: str) -> ProjectSecret:
    for secret in variables_of(session, project.id):
        if secret.name == name:
            return secret
    raise NotFound("The project has no such variable.")
