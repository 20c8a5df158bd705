"""Signing in with a password, and the cookie that a signed-in browser holds."""

from sqlalchemy import delete
from sqlalchemy.orm import Session
from starlette.requests import Request
from starlette.responses import Response

from pilothouse.access import tokens
from pilothouse.access.actors import label_of
from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.access.members.models import MemberSession, StoredMember
from pilothouse.access.members.records import changing_members, note_member
from pilothouse.access.members.roles import Member
from pilothouse.access.members.schemas import Credentials
from pilothouse.access.members.throttle import check_guess
from pilothouse.access.platform import Platform
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.core.errors import Forbidden, Unauthorized
from pilothouse.core.requests import base_url, prefix
from pilothouse.core.text import storable

COOKIE = "pilothouse_session"
WRONG = "The mail address or the password is wrong."


def sign_in(platform: Platform, request: Request, credentials: Credentials) -> tuple[Member, str]:
    """The member, and their new session's token."""
    require_passwords(platform)
    email = storable(credentials.email)
    found = platform.directory.find(StoredMember.email == email)
    stored_hash = found.password_hash if found else None
    if check_guess(platform.database, email, address_of(request), credentials.password, stored_hash) and found:
        with changing_members(platform, found.tenant_id) as session:
            member = session.get(StoredMember, found.id)
            if member and member.password_hash == stored_hash:  # It may have changed while it was checked.
                return open_session(platform, session, request, member)
    # Also for a stranger, or the time would tell them apart. What they typed is left out: it may be a password.
    nobody = Caller(platform.policy, found.tenant_id if found else DEFAULT_TENANT, label="Not signed in")
    note(nobody, Target("member", found.id, found.email) if found else None, detail="wrong address or password")
    raise Unauthorized(WRONG, code="invalid_credentials")


def require_passwords(platform: Platform) -> None:
    if not platform.settings.password_sign_in:
        raise Forbidden(f"This console takes no passwords. Sign in with {platform.settings.oidc_name}.")


def open_session(platform: Platform, session: Session, request: Request, member: StoredMember) -> tuple[Member, str]:
    token = tokens.new_token()
    replaced = MemberSession.digest == tokens.digest(request.cookies.get(COOKIE, ""))
    session.execute(delete(MemberSession).where(replaced | (MemberSession.expires_at <= now())))
    session.add(
        MemberSession(
            member_id=member.id,
            digest=tokens.digest(token),
            address=address_of(request),
            user_agent=storable(request.headers.get("user-agent", ""))[:300],
            expires_at=now() + platform.settings.session_lifetime,
        )
    )
    actor = platform.directory.as_member(member)
    note_member(Caller(platform.policy, actor.tenant_id, actor, label_of(actor)), member, actor.role)
    return actor, token


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def set_session_cookie(platform: Platform, request: Request, response: Response, token: str) -> None:
    set_cookie(platform, request, response, COOKIE, token, int(platform.settings.session_lifetime.total_seconds()))


def set_cookie(platform: Platform, request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    """Lax, so that a link in a mail or a chat opens signed in. With 0 seconds it is deleted."""
    is_secure = base_url(request, platform.settings.public_url).startswith("https:")
    path = prefix(request) or "/"
    response.set_cookie(name, value, max_age=seconds, path=path, secure=is_secure, httponly=True, samesite="lax")
