"""A project's variables without their secrets, and what would be said of others if they were saved."""

from collections.abc import Sequence

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.vault import UNMASKED
from pilothouse.projects.records import read_project
from pilothouse.projects.secrets.environment import organization_key
from pilothouse.projects.secrets.names import refusal_of
from pilothouse.projects.secrets.saving import problem_with
from pilothouse.projects.secrets.schemas import GivenSecret, SecretRow, SecretVerdict
from pilothouse.projects.secrets.storing import variables_of
from pilothouse.projects.secrets.warnings import warnings_of


def list_secrets(platform: Platform, caller: Caller, project_id: str) -> list[SecretRow]:
    project = read_project(platform, caller, project_id)
    with platform.database.read(caller.tenant_id) as session:
        stored, kept = variables_of(session, project.id), set(platform.vault.names(session, project.vault_prefix))
    return [
        SecretRow.model_validate(
            vars(each) | {"value": each.plain, "too_short_to_mask": each.vault_name + UNMASKED in kept}
        )
        for each in stored
    ]


def verdicts_on(platform: Platform, caller: Caller, given: Sequence[GivenSecret]) -> list[SecretVerdict]:
    """For a form that is being filled in, so one with no value yet is judged by its name."""
    caller.require("manage_project_secrets")
    return [
        SecretVerdict(
            name=each.name,
            refusal=problem_with(platform, caller.tenant_id, each) if each.value else refusal_of(each.name),
            warnings=list(warnings_of(each)),
            organization_key=organization_key(platform, caller.tenant_id, each.name) is not None,
        )
        for each in given
    ]
