"""Checks and stores what the App assistant may read."""

from collections.abc import Iterator, Mapping, Sequence

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.projects.app_tools.files import tools_path
from pilothouse.projects.app_tools.listing import Listed, listed_models
from pilothouse.projects.app_tools.reading import app_models_reply, last_listed
from pilothouse.projects.app_tools.schemas import ChosenModel, SchemaToolsReply, SchemaToolsRequest
from pilothouse.projects.app_tools.steps import COMMAND_BYTES, MOST_STEPS, steps_of
from pilothouse.projects.booting import boot_project
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import changing, editable_project, load_project
from pilothouse.sandboxes.guest.app_models import looks_secret
from pilothouse.sandboxes.reading import sandbox_row

MOST_PROBLEMS = 20


def choose_tools(
    projects: Projects, caller: Caller, project_id: str, asked: SchemaToolsRequest, console_url: str
) -> SchemaToolsReply:
    platform = projects.platform
    project = editable_project(platform, caller, project_id)
    if asked.apply:
        projects.sandboxes.require_running(caller, project)
    app_models = last_listed(projects, project)
    choices = _checked(asked.schema_tools, listed_models(app_models))
    with changing(platform, caller.tenant_id, project_id) as (_, project):
        project.app_models, project.tools_chosen_at = app_models, now()
        project.schema_tools = [choice.model_dump() for choice in choices]
    sandbox = boot_project(projects, caller, project_id, console_url=console_url, anew=True) if asked.apply else None
    reply = app_models_reply(projects, load_project(platform, caller.tenant_id, project_id))
    return SchemaToolsReply(**dict(reply), sandbox=sandbox and sandbox_row(sandbox))


def _checked(choices: Sequence[ChosenModel], models: Mapping[str, Listed]) -> list[ChosenModel]:
    """In the app's own order, so that the same choices always make the same files."""
    if problems := list(_problems(choices, models))[:MOST_PROBLEMS]:
        raise Invalid(" ".join(problems), errors=problems)
    ordered = []
    for choice in sorted(choices, key=lambda choice: choice.model):
        filterable, returns = (
            [name for name in models[choice.model].choosable if name in given]
            for given in (set(choice.filterable), set(choice.returns))
        )
        ordered.append(ChosenModel(model=choice.model, filterable=filterable, returns=returns))
    steps = steps_of(ordered, models)
    if len(steps) > MOST_STEPS or any(len(step.command.encode()) > 2 * COMMAND_BYTES for step in steps):
        raise Invalid(f"These choices need more than {MOST_STEPS} steps of a boot. Choose fewer models or columns.")
    return ordered


def _problems(choices: Sequence[ChosenModel], models: Mapping[str, Listed]) -> Iterator[str]:
    files: dict[str, str] = {}
    for choice in choices:
        if (listed := models.get(choice.model)) is None:
            yield f"The last boot listed no model {choice.model}."
            continue
        if listed.refusal:
            yield f"{choice.model} cannot be chosen. {listed.refusal}"
            continue
        if earlier := files.get(path := tools_path(listed.noun)):
            same = earlier == choice.model
            yield (
                f"{earlier} is given twice."
                if same
                else f"{earlier} and {choice.model} would share their tools' names."
            )
        files[path] = choice.model
        if not choice.returns:
            yield f"Choose at least one column of {choice.model} to read back."
        for name in sorted({*choice.filterable, *choice.returns}.difference(listed.choosable)):
            if looks_secret(name):
                yield f"{choice.model}.{name} looks like it holds a secret, so the assistant may not read it."
            else:
                yield f"The last boot listed no column {name} of {choice.model}."
