"""The app's models, and what has been chosen of them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, PilothouseError
from pilothouse.projects.app_tools.files import is_managed, tools_path
from pilothouse.projects.app_tools.listing import Listed, listed_models
from pilothouse.projects.app_tools.schemas import AppModelsReply, ChosenModel, OfferedModel
from pilothouse.projects.app_tools.steps import STEP, schema_tools_steps
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox
from pilothouse.runs.schema_tools.names import nouns
from pilothouse.sandboxes.backend import ReadsFiles
from pilothouse.sandboxes.models import LIVE, Sandbox
from pilothouse.sandboxes.records import session_of


def last_listed(projects: Projects, project: Project) -> list[dict[str, Any]]:
    """The project learns of a boot a moment after its sandbox does."""
    sandbox = current_sandbox(projects.platform, project)
    app_models = sandbox.app_models if sandbox and sandbox.is_ready else project.app_models
    if app_models is None:
        raise Conflict("No boot has listed this app's models yet. Boot the project first.", code="no_app_models")
    return app_models


def app_models_reply(projects: Projects, project: Project) -> AppModelsReply:
    models, sandbox = listed_models(last_listed(projects, project)), current_sandbox(projects.platform, project)
    choices = [ChosenModel(**each) for each in project.schema_tools]
    chosen = {each.model: models[each.model] for each in choices if each.model in models}
    is_live = sandbox is not None and sandbox.status in LIVE and sandbox.expires_at > now()
    return AppModelsReply(
        models=[_offered(listed) for listed in models.values()],
        schema_tools=choices,
        taken_over=list(_taken_over(projects, sandbox, chosen)) if sandbox and sandbox.is_ready else [],
        applied=is_applied(project, sandbox) if sandbox and is_live else None,
    )


def _offered(listed: Listed) -> OfferedModel:
    refusal = listed.refusal
    one, many = ("", "") if refusal else nouns(listed.noun)
    return OfferedModel(
        name=listed.name,
        table=listed.model.table,
        columns=listed.columns,
        id_type=listed.model.id_type,
        refusal=refusal,
        file=None if refusal else tools_path(listed.noun),
        tools=[] if refusal else [f"find_{many}", f"count_{many}", f"get_{one}"],
    )


def is_applied(project: Project, sandbox: Sandbox) -> bool:
    given = [step["command"] for step in (sandbox.boot_spec or {}).get("steps", []) if step["name"].startswith(STEP)]
    return given == [step.command for step in schema_tools_steps(project)]


def _taken_over(projects: Projects, sandbox: Sandbox, chosen: Mapping[str, Listed]) -> Iterator[str]:
    backend, session = projects.sandboxes.backend_of(sandbox), session_of(projects.platform, sandbox)
    for name, listed in chosen.items():
        if isinstance(backend, ReadsFiles) and not listed.refusal:
            with suppress(PilothouseError):
                content = backend.read_file(session, tools_path(listed.noun))
                if content is not None and not is_managed(content):
                    yield name
