"""The routes that come before a session. The gate lets them through only where the console has members of its own."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from starlette.responses import RedirectResponse

from pilothouse.access.authentication import PlatformDep
from pilothouse.access.browser_tokens import csrf_token
from pilothouse.access.caller import Caller
from pilothouse.access.members import joining, oidc, schemas, sessions
from pilothouse.access.members.admitting import admit
from pilothouse.access.members.roles import Member
from pilothouse.access.platform import Platform
from pilothouse.app.entrances import OIDC_CALLBACK
from pilothouse.app.pages import sign_in_page
from pilothouse.core.errors import NotFound, PilothouseError, Unauthorized
from pilothouse.core.requests import base_url, prefix

router = APIRouter(prefix="/api/session", tags=["Members"])

FLOW_COOKIE = "pilothouse_oidc"


async def _with_members(platform: PlatformDep) -> Platform:
    if not platform.policy.has_members:
        raise NotFound("This console has no sign-in of its own.", code="no_members")
    return platform


WithMembers = Annotated[Platform, Depends(_with_members)]


@router.post("")
def sign_in(
    credentials: schemas.Credentials, request: Request, response: Response, platform: WithMembers
) -> schemas.SignedIn:
    """Sets the session's cookie."""
    return _welcome(platform, request, response, *sessions.sign_in(platform, request, credentials))


@router.post("/link")
def describe_link(link: schemas.LinkToken, platform: WithMembers) -> schemas.LinkSummary:
    """What a link is for. This does not use it up."""
    return schemas.LinkSummary.model_validate(joining.find_link(platform, link.token))


@router.post("/join")
def join(form: schemas.Joining, request: Request, response: Response, platform: WithMembers) -> schemas.SignedIn:
    """Uses a link up, and signs in."""
    return _welcome(platform, request, response, *joining.join(platform, request, form))


@router.post("/oidc")
def begin_provider_sign_in(
    wish: schemas.ProviderSignIn, request: Request, response: Response, platform: WithMembers
) -> schemas.ProviderAddress:
    redirect_uri = base_url(request, platform.settings.public_url) + OIDC_CALLBACK
    url, flow = oidc.begin_flow(platform, redirect_uri, wish.next, wish.token)
    sessions.set_cookie(platform, request, response, FLOW_COOKIE, flow, oidc.FLOW_SECONDS)
    return schemas.ProviderAddress(url=url)


@router.get("/oidc/callback", status_code=303, response_class=RedirectResponse)
def finish_provider_sign_in(request: Request, platform: WithMembers, state: str = "", code: str = "") -> Response:
    """Where the provider sends the browser back to. A refusal is the sign-in page, with the reason."""
    try:
        flow = oidc.resume_flow(platform, request.cookies.get(FLOW_COOKIE, ""), state)
        if not code:
            raise Unauthorized(f"{platform.settings.oidc_name} did not sign you in. Try again.")
        _, token = admit(platform, request, oidc.identify(platform.settings, flow, code), flow.link_token)
    except PilothouseError as refusal:
        return sign_in_page(request, refusal.status, refusal.message)
    # Two slashes, or a slash and a backslash, would name another site.
    response = RedirectResponse(f"{prefix(request)}/" + flow.next.lstrip("/\\"), status_code=303)
    sessions.set_session_cookie(platform, request, response, token)
    sessions.set_cookie(platform, request, response, FLOW_COOKIE, "", 0)
    return response


def _welcome(platform: Platform, request: Request, response: Response, member: Member, token: str) -> schemas.SignedIn:
    sessions.set_session_cookie(platform, request, response, token)
    csrf = csrf_token(platform, Caller(platform.policy, member.tenant_id, member))
    return schemas.SignedIn(member=schemas.MemberSummary.model_validate(member), csrf_token=csrf)
