"""The backend's half, for a key or a signed-in user."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.core.requests import base_url, is_wsgi
from pilothouse.handoff.feature import HandoffDep
from pilothouse.handoff.grants import issue_grant, revoke_grant
from pilothouse.handoff.schemas import AuditPage, AuditQuery, BrowserGrant, NewBrowserGrant
from pilothouse.handoff.subjects import Kind
from pilothouse.runs.feature import Runs, RunsDep

router = APIRouter(tags=["Browser hand-off"])

OF_A_RUN = "/api/runs/{run_id}/browser-access"
OF_A_SANDBOX = "/api/sandboxes/{sandbox_id}/browser-access"


@router.post(OF_A_RUN, status_code=201)
def issue_browser_grant(
    request: Request, runs: RunsDep, caller: CallerDep, run_id: str, new: NewBrowserGrant | None = None
) -> BrowserGrant:
    return _issue(request, runs, caller, "run_id", run_id, new)


@router.get(f"{OF_A_RUN}/audit")
def list_browser_audit(
    handoff: HandoffDep, caller: CallerDep, run_id: str, query: Annotated[AuditQuery, Query()]
) -> AuditPage:
    """Newest first."""
    return handoff.audit.read(caller, "run_id", run_id, query)


@router.delete(OF_A_RUN + "/{access_id}", status_code=204)
def revoke_browser_grant(runs: RunsDep, caller: CallerDep, run_id: str, access_id: str) -> None:
    revoke_grant(runs, caller, "run_id", run_id, access_id)


@router.post(OF_A_SANDBOX, status_code=201)
def issue_sandbox_browser_grant(
    request: Request, runs: RunsDep, caller: CallerDep, sandbox_id: str, new: NewBrowserGrant | None = None
) -> BrowserGrant:
    """The browser counts as paused while no run drives it."""
    return _issue(request, runs, caller, "sandbox_id", sandbox_id, new)


@router.get(f"{OF_A_SANDBOX}/audit")
def list_sandbox_browser_audit(
    handoff: HandoffDep, caller: CallerDep, sandbox_id: str, query: Annotated[AuditQuery, Query()]
) -> AuditPage:
    """Newest first."""
    return handoff.audit.read(caller, "sandbox_id", sandbox_id, query)


@router.delete(OF_A_SANDBOX + "/{access_id}", status_code=204)
def revoke_sandbox_browser_grant(runs: RunsDep, caller: CallerDep, sandbox_id: str, access_id: str) -> None:
    revoke_grant(runs, caller, "sandbox_id", sandbox_id, access_id)


def _issue(
    request: Request, runs: Runs, caller: Caller, kind: Kind, subject_id: str, new: NewBrowserGrant | None
) -> BrowserGrant:
    base, has_websockets = base_url(request, runs.platform.settings.public_url), not is_wsgi(request)
    return issue_grant(runs, caller, kind, subject_id, new or NewBrowserGrant(), base, has_websockets=has_websockets)
