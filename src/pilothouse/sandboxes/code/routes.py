from typing import Annotated

from fastapi import APIRouter, Query, Response

from pilothouse.access.authentication import CallerDep
from pilothouse.sandboxes.code import logins, reading, starting
from pilothouse.sandboxes.code.schemas import CodeSessionList, CodeSessionReply, LoginCode, LoginReply
from pilothouse.sandboxes.feature import SandboxesDep

router = APIRouter(prefix="/api/sandboxes/{sandbox_id}", tags=["Sandboxes"])


@router.get("/code_sessions")
def list_code_sessions(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> CodeSessionList:
    """Newest first, with what each runner would authenticate with."""
    return reading.list_code_sessions(sandboxes, caller, sandbox_id)


@router.get("/code_sessions/{code_session_id}")
def get_code_session(
    sandbox_id: str,
    code_session_id: str,
    sandboxes: SandboxesDep,
    caller: CallerDep,
    after: Annotated[int, Query(ge=0)] = 0,
) -> CodeSessionReply:
    """Read on from `event_count` while `diff_pending` is true."""
    return reading.read_code_session(sandboxes.platform, caller, sandbox_id, code_session_id, after)


@router.post("/code_sessions/{code_session_id}/cancel")
def cancel_code_session(
    sandbox_id: str, code_session_id: str, sandboxes: SandboxesDep, caller: CallerDep
) -> CodeSessionReply:
    cancelled = starting.cancel_code_session(sandboxes, caller, sandbox_id, code_session_id)
    return reading.code_session_reply(sandboxes.platform, cancelled)


@router.get("/claude_login")
def get_claude_login(sandbox_id: str, response: Response, sandboxes: SandboxesDep, caller: CallerDep) -> LoginReply:
    response.headers["Cache-Control"] = "no-store"
    return LoginReply(login=logins.read_login(sandboxes, caller, sandbox_id))


@router.post("/claude_login", status_code=202)
def start_claude_login(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> LoginReply:
    """Read the status until it has an `authorize_url`."""
    return LoginReply(login=logins.start_login(sandboxes, caller, sandbox_id))


@router.post("/claude_login/code", status_code=202)
def submit_claude_login_code(
    sandbox_id: str, body: LoginCode, sandboxes: SandboxesDep, caller: CallerDep
) -> LoginReply:
    """The code goes to the CLI once, and is kept nowhere."""
    return LoginReply(login=logins.submit_code(sandboxes, caller, sandbox_id, body.claude_login_code))


@router.delete("/claude_login")
def end_claude_login(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> LoginReply:
    """Cancels the caller's sign-in, or logs them out."""
    return LoginReply(login=logins.disconnect(sandboxes, caller, sandbox_id))
