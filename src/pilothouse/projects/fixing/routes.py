from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.projects.fixing import linking, reading
from pilothouse.projects.fixing.feature import FixingDep
from pilothouse.projects.fixing.queueing import ask_to_verify
from pilothouse.projects.fixing.schemas import FixList, FixReply, LinkedRepository, LinkReply, NewSession, Verification
from pilothouse.projects.fixing.starting import start_session
from pilothouse.sandboxes.code.reading import code_session_reply
from pilothouse.sandboxes.code.schemas import CodeSessionReply

router = APIRouter(prefix="/api", tags=["Fixes"])


@router.get("/evaluations/{evaluation_id}/repository")
def get_evaluation_repository(fixing: FixingDep, caller: CallerDep, evaluation_id: str) -> LinkReply:
    return LinkReply(link=linking.read_link(fixing.platform, caller, evaluation_id))


@router.put("/evaluations/{evaluation_id}/repository")
def link_evaluation_repository(
    fixing: FixingDep, caller: CallerDep, evaluation_id: str, link: LinkedRepository
) -> LinkReply:
    return LinkReply(link=linking.link_repository(fixing.platform, caller, evaluation_id, link))


@router.delete("/evaluations/{evaluation_id}/repository", status_code=204)
def unlink_evaluation_repository(fixing: FixingDep, caller: CallerDep, evaluation_id: str) -> None:
    linking.unlink_repository(fixing.platform, caller, evaluation_id)


@router.get("/evaluations/{evaluation_id}/runs/{run_id}/fixes")
def list_fixes(fixing: FixingDep, caller: CallerDep, evaluation_id: str, run_id: str) -> FixList:
    return reading.list_fixes(fixing, caller, evaluation_id, run_id)


@router.get("/fixes/{code_session_id}")
def get_fix(fixing: FixingDep, caller: CallerDep, code_session_id: str) -> FixReply:
    return FixReply(fix=reading.read_fix(fixing, caller, code_session_id))


@router.post("/sandboxes/{sandbox_id}/code_sessions", status_code=201)
def start_code_session(fixing: FixingDep, caller: CallerDep, sandbox_id: str, new: NewSession) -> CodeSessionReply:
    """It runs in the background. One that was started from a fix item is then verified."""
    return code_session_reply(fixing.platform, start_session(fixing, caller, sandbox_id, new))


@router.post("/sandboxes/{sandbox_id}/code_sessions/{code_session_id}/verify", status_code=202)
def verify_fix(
    fixing: FixingDep, caller: CallerDep, sandbox_id: str, code_session_id: str, asked: Verification | None = None
) -> FixReply:
    ask_to_verify(fixing, caller, sandbox_id, code_session_id, asked or Verification())
    return FixReply(fix=reading.read_fix(fixing, caller, code_session_id))
