"""The backend's half, for a key or a signed-in user."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url, is_wsgi
from pilothouse.handoff.feature import HandoffDep
from pilothouse.handoff.grants import issue_grant, revoke_grant
from pilothouse.handoff.schemas import AuditPage, AuditQuery, BrowserGrant, NewBrowserGrant
from pilothouse.runs.feature import RunsDep

router = APIRouter(prefix="/api/runs/{run_id}/browser-access", tags=["Browser hand-off"])


@router.post("", status_code=201)
def issue_browser_grant(
    request: Request, runs: RunsDep, caller: CallerDep, run_id: str, new: NewBrowserGrant | None = None
) -> BrowserGrant:
    base = base_url(request, runs.platform.settings.public_url)
    return issue_grant(runs, caller, run_id, new or NewBrowserGrant(), base, has_websockets=not is_wsgi(request))


@router.get("/audit")
def list_browser_audit(
    handoff: HandoffDep, caller: CallerDep, run_id: str, query: Annotated[AuditQuery, Query()]
) -> AuditPage:
    """Newest first."""
    return handoff.audit.read(caller, run_id, query)


@router.delete("/{access_id}", status_code=204)
def revoke_browser_grant(runs: RunsDep, caller: CallerDep, run_id: str, access_id: str) -> None:
    revoke_grant(runs, caller, run_id, access_id)
