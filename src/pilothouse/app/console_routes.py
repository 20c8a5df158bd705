"""What the console says of itself."""

from importlib.util import find_spec

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse

from pilothouse.access import tokens
from pilothouse.access.authentication import CallerDep, PlatformDep, ingest_needs_key
from pilothouse.access.browser_tokens import csrf_token, operator_cookie
from pilothouse.access.grants import DEFAULT_SCOPES, SCOPES
from pilothouse.access.members.account import signed_in_member
from pilothouse.access.members.schemas import MemberSummary
from pilothouse.app.schemas import ConsoleInfo, Health, ScopeInfo
from pilothouse.assistant.availability import is_enabled as assistant_is_enabled
from pilothouse.browser.launcher import browser_problem
from pilothouse.core.errors import Unauthorized
from pilothouse.core.requests import base_url, is_wsgi, prefix
from pilothouse.core.version import __version__

router = APIRouter(tags=["Console"])

OPERATOR_COOKIE_SECONDS = 30 * 86_400


@router.get("/healthz")
async def get_health(request: Request, ready: bool = False) -> Health:
    """With `ready`, 503 while the server is stopping or cannot reach its database."""
    if ready:
        await request.app.state.readiness.require()
    return Health(status="ok")


@router.get("/api/console")
def get_console(request: Request, platform: PlatformDep, caller: CallerDep) -> ConsoleInfo:
    settings = platform.settings
    return ConsoleInfo(
        version=__version__,
        mode="local" if platform.policy.is_local else "shared",
        demo=settings.demo,
        traces_only=settings.traces_only,
        execution_enabled=settings.execution_enabled,
        assistant_enabled=assistant_is_enabled(platform),
        capture_dashboard_sessions=settings.capture_dashboard_sessions,
        recording_limits=settings.recording_limits,
        browser_problem=browser_problem(settings),
        live="poll" if is_wsgi(request) else "stream",
        base_url=base_url(request, settings.public_url),
        needs_key=ingest_needs_key(platform),
        csrf_token=csrf_token(platform, caller),
        user=caller.label,
        has_members=platform.policy.has_members,
        member=MemberSummary.model_validate(member) if (member := signed_in_member(caller)) else None,
        password_sign_in=settings.password_sign_in,
        sign_in_path=settings.sign_in_path,
        sign_out_path=settings.sign_out_path,
        exports_parquet=find_spec("pyarrow") is not None,
        permissions=caller.permissions(),
        scopes=[
            ScopeInfo(name=name, description=text, default=name in DEFAULT_SCOPES) for name, text in SCOPES.items()
        ],
    )


@router.get("/api/operator", status_code=303, response_class=RedirectResponse)
async def become_operator(token: str, request: Request, platform: PlatformDep) -> RedirectResponse:
    """The link that `pilothouse serve` prints. It trades the operator token for a cookie."""
    if not tokens.matches(token, platform.operator_token):
        raise Unauthorized("This is not the operator token. Use the link that `pilothouse serve` printed.")
    home = f"{prefix(request)}/"
    response = RedirectResponse(home, status_code=303)
    name, value = operator_cookie(platform)
    response.set_cookie(name, value, max_age=OPERATOR_COOKIE_SECONDS, path=home, httponly=True, samesite="strict")
    return response
