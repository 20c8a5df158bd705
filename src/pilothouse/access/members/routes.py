from fastapi import APIRouter, Request, Response

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.access.members import account, links, listing, managing, schemas
from pilothouse.access.members.sessions import COOKIE, set_cookie, set_session_cookie
from pilothouse.core.requests import base_url

router = APIRouter(prefix="/api", tags=["Members"])


@router.get("/members")
def list_members(platform: PlatformDep, caller: CallerDep) -> schemas.MemberList:
    return listing.list_members(platform, caller)


@router.patch("/members/{id}")
def change_member_role(
    id: str, change: schemas.RoleChange, platform: PlatformDep, caller: CallerDep
) -> schemas.MemberReply:
    return schemas.MemberReply(member=managing.change_role(platform, caller, id, change.role))


@router.delete("/members/{id}", status_code=204)
def remove_member(id: str, platform: PlatformDep, caller: CallerDep) -> None:
    managing.remove_member(platform, caller, id)


@router.delete("/members/{id}/sessions", status_code=204)
def sign_member_out(id: str, platform: PlatformDep, caller: CallerDep) -> None:
    managing.sign_out_everywhere(platform, caller, id)


@router.post("/members/{id}/password_link", status_code=201)
def create_password_link(id: str, request: Request, platform: PlatformDep, caller: CallerDep) -> schemas.NewLink:
    return links.password_link(platform, caller, id, base_url(request, platform.settings.public_url))


@router.get("/invitations")
def list_invitations(platform: PlatformDep, caller: CallerDep) -> schemas.InvitationList:
    return schemas.InvitationList(invitations=links.list_invitations(platform, caller))


@router.post("/invitations", status_code=201)
def create_invitation(
    new: schemas.NewInvitation, request: Request, platform: PlatformDep, caller: CallerDep
) -> schemas.CreatedInvitation:
    return links.invite(platform, caller, new, base_url(request, platform.settings.public_url))


@router.delete("/invitations/{id}", status_code=204)
def withdraw_invitation(id: str, platform: PlatformDep, caller: CallerDep) -> None:
    links.withdraw_invitation(platform, caller, id)


@router.get("/account")
def get_account(platform: PlatformDep, caller: CallerDep) -> schemas.OwnAccount:
    return account.read_account(platform, caller)


@router.patch("/account")
def rename_account(change: schemas.NameChange, platform: PlatformDep, caller: CallerDep) -> schemas.MemberReply:
    return schemas.MemberReply(member=account.rename(platform, caller, change.name))


@router.put("/account/password", status_code=204)
def change_password(
    change: schemas.PasswordChange, request: Request, response: Response, platform: PlatformDep, caller: CallerDep
) -> None:
    """Ends every session of the member, and sets the cookie of a new one."""
    set_session_cookie(platform, request, response, account.change_password(platform, caller, request, change))


@router.delete("/account/sessions", status_code=204)
def end_other_sessions(platform: PlatformDep, caller: CallerDep) -> None:
    account.end_other_sessions(platform, caller)


@router.delete("/account/sessions/{id}", status_code=204)
def end_own_session(id: str, platform: PlatformDep, caller: CallerDep) -> None:
    account.end_session(platform, caller, id)


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, platform: PlatformDep, caller: CallerDep) -> None:
    account.sign_out(platform, caller)
    set_cookie(platform, request, response, COOKIE, "", 0)
