"""A project's boot and its logs, which are those of its current sandbox."""

from contextlib import suppress

from pilothouse.access.caller import Caller
from pilothouse.core.errors import NotFound
from pilothouse.projects.feature import Projects
from pilothouse.projects.reading import project_row
from pilothouse.projects.records import current_sandbox, permitted_project
from pilothouse.projects.schemas import LogTail, ProjectBoot
from pilothouse.sandboxes.backend import LogPage
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import boot_log, boot_of

TAIL_BYTES = 8 * 1024


def read_boot(projects: Projects, caller: Caller, project_id: str) -> ProjectBoot:
    project = permitted_project(projects.platform, caller, project_id, scope="runs:read")
    row = project_row(projects, project)
    if not (sandbox := current_sandbox(projects.platform, project)):
        return ProjectBoot(project=row, boot=None, resumable=False, restartable=False, logs=False, log_tail=None)
    reply = boot_of(projects.sandboxes, sandbox)
    steps = reply.boot.steps if reply.boot else []
    step = next((each.name for each in steps if each.status in ("failed", "running")), None)
    return ProjectBoot(project=row, log_tail=_tail(projects.sandboxes, sandbox, step) if step else None, **dict(reply))


def read_boot_log(projects: Projects, caller: Caller, project_id: str, step: str, offset: int, limit: int) -> LogPage:
    project = permitted_project(projects.platform, caller, project_id, scope="runs:read")
    if not (sandbox := current_sandbox(projects.platform, project)):
        raise NotFound("The project has not been booted, so it has no log.")
    return boot_log(projects.sandboxes, sandbox, step, offset, limit)


def _tail(sandboxes: Sandboxes, sandbox: Sandbox, step: str) -> LogTail | None:
    with suppress(NotFound):
        page = boot_log(sandboxes, sandbox, step, 0, TAIL_BYTES)
        if page.size <= TAIL_BYTES:
            return LogTail(step=step, text=page.text)
        text = boot_log(sandboxes, sandbox, step, page.size - TAIL_BYTES, TAIL_BYTES).text
        return LogTail(step=step, text=text.partition("\n")[2] or text)
    return None
