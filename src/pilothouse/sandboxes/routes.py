from typing import Annotated

from fastapi import APIRouter, Query, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.core.text import Text
from pilothouse.sandboxes import ending, reading, starting
from pilothouse.sandboxes.backend import LogPage
from pilothouse.sandboxes.feature import SandboxesDep
from pilothouse.sandboxes.mail.messages import MailReply
from pilothouse.sandboxes.mail.reading import last_mail
from pilothouse.sandboxes.reading import sandbox_row
from pilothouse.sandboxes.schemas import BootReply, NewSandbox, Resumption, SandboxList, SandboxReply, Status

router = APIRouter(prefix="/api/sandboxes", tags=["Sandboxes"])

USUAL_LOG_PAGE, LARGEST_LOG_PAGE = 64 * 1024, 1024 * 1024


@router.get("")
def list_sandboxes(
    sandboxes: SandboxesDep,
    caller: CallerDep,
    status: Status | None = None,
    repository: Text | None = None,
    per_page: Annotated[int, Query(ge=1, le=500)] = 50,
    before: str | None = None,
) -> SandboxList:
    return reading.list_sandboxes(
        sandboxes, caller, status=status, repository=repository, limit=per_page, before=before
    )


@router.post("", status_code=201)
def start_sandbox(new: NewSandbox, request: Request, sandboxes: SandboxesDep, caller: CallerDep) -> SandboxReply:
    """It boots in the background."""
    console_url = base_url(request, sandboxes.platform.settings.public_url)
    return SandboxReply(sandbox=sandbox_row(starting.start_sandbox(sandboxes, caller, new, console_url)))


@router.get("/{sandbox_id}")
def get_sandbox(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> SandboxReply:
    return SandboxReply(sandbox=reading.checked_row(sandboxes, reading.read_sandbox(sandboxes, caller, sandbox_id)))


@router.delete("/{sandbox_id}")
def stop_sandbox(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> SandboxReply:
    """Its processes, databases and checkout go, with any change that was not published."""
    return SandboxReply(sandbox=sandbox_row(ending.stop_sandbox(sandboxes, caller, sandbox_id)))


@router.get("/{sandbox_id}/boot")
def get_boot(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> BootReply:
    return reading.boot_of(sandboxes, reading.read_sandbox(sandboxes, caller, sandbox_id))


@router.get("/{sandbox_id}/boot_log")
def get_boot_log(
    sandbox_id: str,
    step: Text,
    sandboxes: SandboxesDep,
    caller: CallerDep,
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Query(ge=1)] = USUAL_LOG_PAGE,
) -> LogPage:
    """Read on from `next_offset` until `eof`. A page has at most 1 MB."""
    sandbox = reading.read_sandbox(sandboxes, caller, sandbox_id)
    return reading.boot_log(sandboxes, sandbox, step, offset, min(limit, LARGEST_LOG_PAGE))


@router.get("/{sandbox_id}/mail")
def get_last_mail(sandbox_id: str, to: Text, sandboxes: SandboxesDep, caller: CallerDep) -> MailReply:
    """The newest message that the app sent to an address."""
    return MailReply(mail=last_mail(sandboxes, reading.read_sandbox(sandboxes, caller, sandbox_id), to))


@router.post("/{sandbox_id}/resume_boot", status_code=202)
def resume_boot(
    sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep, resumption: Resumption | None = None
) -> SandboxReply:
    from_step = resumption.from_step if resumption else None
    return SandboxReply(sandbox=sandbox_row(starting.resume_boot(sandboxes, caller, sandbox_id, from_step)))


@router.post("/{sandbox_id}/restart")
def restart_app(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> SandboxReply:
    """Starts a ready sandbox's app again, on its checkout as it is now, and answers once it serves."""
    return SandboxReply(sandbox=sandbox_row(starting.restart_app(sandboxes, caller, sandbox_id)))
