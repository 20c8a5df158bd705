from typing import Literal

from pydantic import BaseModel, Field

from pilothouse.access.grants import Action, Scope
from pilothouse.access.members.schemas import MemberSummary
from pilothouse.core.settings import RecordingLimits


class ErrorReply(BaseModel):
    error: str = Field(description="What went wrong, and what to do next")
    code: str
    errors: list[str] = Field([], description="On a 422, each thing that is wrong")


class Health(BaseModel):
    status: Literal["ok"]


class ScopeInfo(BaseModel):
    name: Scope
    description: str
    default: bool


class ConsoleInfo(BaseModel):
    version: str
    mode: Literal["local", "shared"]
    demo: bool
    traces_only: bool
    execution_enabled: bool
    assistant_enabled: bool
    capture_dashboard_sessions: bool
    recording_limits: RecordingLimits
    browser_problem: str | None = Field(description="How to get a browser, if this server has none")
    live: Literal["stream", "poll"]
    base_url: str
    needs_key: bool = Field(description="Whether a program needs a key to send traces")
    csrf_token: str = Field(description="A browser sends it as X-CSRF-Token with each write")
    user: str | None
    has_members: bool = Field(description="Whether people sign in to the console itself, and not to a host")
    member: MemberSummary | None = Field(description="Who has, in this browser")
    password_sign_in: bool
    sign_in_path: str | None
    sign_out_path: str | None
    exports_parquet: bool
    permissions: list[Action]
    scopes: list[ScopeInfo]


class LiveEvent(BaseModel):
    type: str
    id: str | None
    status: str | None
    text: str | None = Field(None, description="On a `run_output` event, a piece of the reply that is streaming")
    offset: int | None = Field(None, description="How many characters came before that piece. 0 starts anew")


class EventPage(BaseModel):
    events: list[LiveEvent]
    last: int = Field(description="Send it as `after` next time")
