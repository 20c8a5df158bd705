"""The two files of an install that the console writes itself."""

from sqlalchemy.orm import Session

from pilothouse.agents.slugs import slug_of
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.scenarios import stored_scenarios
from pilothouse.projects.evaluating.evaluation import evaluation_of
from pilothouse.projects.installing.sandbox_file import sandbox_file_with
from pilothouse.projects.models import Project
from pilothouse.projects.secrets.storing import variables_of
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.screening import require_readable
from pilothouse.sandboxes.records import session_of
from pilothouse.scoring.scenarios import ScoringError, Suite
from pilothouse.scoring.suites.writing import write_suite

SANDBOX_FILES = (".pilothouse/sandbox.yml", ".pilothouse/sandbox.yaml")
SUITE_MARKER = "# Written by Pilothouse from the project's evaluation. Delete this line to keep your edits."


def suite_path(project: Project) -> str:
    return f".pilothouse/evals/{slug_of(project.name, 'project')}.yml"


def secret_names(session: Session, project: Project) -> list[str]:
    """A value that is no secret, such as the setup assistant's, stays with the project."""
    return [variable.name for variable in variables_of(session, project.id) if variable.plain is None]


def generated_files(sandboxes: Sandboxes, project: Project, sandbox: Sandbox) -> dict[str, str]:
    backend, handle = require_readable(sandboxes, sandbox), session_of(sandboxes.platform, sandbox)
    with sandboxes.platform.database.read(project.tenant_id) as session:
        names, suite = secret_names(session, project), _suite_of(session, project)
    found = ((path, data) for path in SANDBOX_FILES if (data := backend.read_file(handle, path)) is not None)
    path, own = next(found, (SANDBOX_FILES[0], None))
    try:
        files = {path: sandbox_file_with(own, names)}
    except ScoringError as error:
        raise Invalid(f"The sandbox's {path} is malformed. {error}", code="malformed_sandbox_file") from None
    held = backend.read_file(handle, suite_path(project))
    if suite and (held is None or SUITE_MARKER.encode() in held):
        files[suite_path(project)] = f"{SUITE_MARKER}\n{write_suite(suite)}"
    return files


def _suite_of(session: Session, project: Project) -> Suite | None:
    if not (evaluation := evaluation_of(session, project)):
        return None
    if not (enabled := [row.document for row in stored_scenarios(session, evaluation.id) if row.enabled]):
        return None
    terms = {name: getattr(evaluation, name) for name in ("judge_kind", "judge_model", "threshold")}
    terms |= {"name": slug_of(project.name, "project"), "criteria": evaluation.criteria or None}
    return Suite.model_validate(terms | {"scenarios": enabled})
