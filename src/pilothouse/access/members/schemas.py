import re
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.access.members.models import Purpose
from pilothouse.access.members.roles import Role

SHORTEST_PASSWORD = 12
MAIL_ADDRESS = re.compile(r"[^@\s<>,;:\"()\[\]\\]+@[\w-]+(\.[\w-]+)*")


def _mail_address(text: str) -> str:
    if not (MAIL_ADDRESS.fullmatch(text) and text.isprintable()):
        raise ValueError("write one mail address, like name@example.com")
    return text


_Typed = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254)]
Email = Annotated[_Typed, AfterValidator(_mail_address)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")]
NewPassword = Annotated[str, StringConstraints(strip_whitespace=True, min_length=SHORTEST_PASSWORD, max_length=1000)]
Secret = Annotated[str, StringConstraints(max_length=1000)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Credentials(BaseModel):
    email: _Typed
    password: Secret


class NewMember(Strict):
    email: Email
    role: Role
    name: Name = ""
    password: NewPassword | None = None


class RoleChange(Strict):
    role: Role


class NameChange(Strict):
    name: Name


class PasswordReset(Strict):
    password: NewPassword
    keep_keys: bool = Field(False, description="Else their keys are revoked, but for those that only send traces")


class PasswordChange(PasswordReset):
    current_password: Secret


class MemberSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str | None
    name: Annotated[str | None, AfterValidator(lambda name: name or None)]
    email: str | None
    role: str | None


class MemberList(BaseModel):
    members: list[MemberSummary]
    invite_url: str | None = Field(description="The app's own page for inviting someone")


class MemberReply(BaseModel):
    member: MemberSummary


class SignedIn(MemberReply):
    csrf_token: str = Field(description="Send it as X-CSRF-Token with each write that carries the session's cookie")


class SessionSummary(BaseModel):
    id: str
    address: str
    user_agent: str
    created_at: datetime
    last_seen_at: datetime
    is_current: bool


class OwnAccount(MemberReply):
    has_password: bool
    sessions: list[SessionSummary]


class NewInvitation(Strict):
    email: Email
    role: Role = "member"


class Invitation(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    email: str
    role: Role
    created_by: str | None
    created_at: datetime
    expires_at: datetime


class InvitationList(BaseModel):
    invitations: list[Invitation]


class NewLink(BaseModel):
    url: str = Field(description="Shown this once. It works once")
    expires_at: datetime
    mailed: bool


class CreatedInvitation(NewLink):
    invitation: Invitation


class LinkToken(BaseModel):
    token: Secret = Field(description="What follows the # of the link")


class LinkSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    purpose: Purpose
    email: str | None
    role: Role
    created_by: str | None


class Joining(LinkToken):
    password: NewPassword
    name: Name = ""
    email: Email | None = Field(None, description="For the first admin's link. Any other names its address")
    keep_keys: bool = Field(False, description="For a link to a new password, as when changing it")


class ProviderSignIn(Strict):
    next: str = Field("/", pattern=r"^/[!-~]*$", max_length=1500, description="The console's page to come back to")
    token: Secret | None = Field(None, description="Of an invitation, or of the first admin's link")


class ProviderAddress(BaseModel):
    url: str = Field(description="Where to send the browser")
