"""An answer to `request_secret` becomes the project's secret as it is given, whatever then becomes of the run."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.projects.models import ProjectSecret
from pilothouse.projects.records import find_project, load_project
from pilothouse.projects.secrets.permissions import require_setting
from pilothouse.projects.secrets.saving import put_secrets
from pilothouse.projects.secrets.schemas import GivenSecret
from pilothouse.projects.secrets.warnings import warnings_of
from pilothouse.projects.setup.models import ProjectSetup
from pilothouse.projects.setup.records import LOOK_AGAIN_JOB
from pilothouse.runs.models import InputRequest


def check_answer(platform: Platform, caller: Caller, request: InputRequest, answer: str) -> list[str]:
    with platform.database.read(request.tenant_id) as session:
        secret = _asked_for(session, request)
    if secret is None:
        return []
    project = load_project(platform, request.tenant_id, secret.project_id)
    require_setting(platform, caller, project, [secret], scope="approvals:write")
    return [warning.message for warning in warnings_of(GivenSecret(name=secret.name, value=answer))]


def keep_answer(platform: Platform, session: Session, request: InputRequest, answer: str) -> None:
    if secret := _asked_for(session, request):
        project = find_project(session, secret.project_id, lock=True)
        put_secrets(platform, session, project, [GivenSecret(name=secret.name, value=answer)], request.settled_by)
        platform.jobs.enqueue(session, LOOK_AGAIN_JOB, project_id=project.id)
        platform.events.publish(request.tenant_id, "project", project.id, session=session)


def _asked_for(session: Session, request: InputRequest) -> ProjectSecret | None:
    if setup := session.scalar(select(ProjectSetup).filter_by(run_id=request.run_id)):
        name = setup.asked[request.tool_call_id]
        return ProjectSecret(project_id=setup.project_id, name=name, kind="env", source="value")
    return None
