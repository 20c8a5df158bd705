from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from pilothouse.core.text import Text
from pilothouse.sandboxes.code.backend import CredentialMode, LoginStatus, MachineLogin, Runner

LONGEST_PROMPT = 100_000

CodeStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def _not_blank(text: str) -> str:
    if not (text := text.strip().removeprefix("\ufeff")):
        raise ValueError("say what the coding agent should do")
    return text


def _trimmed(value: Any) -> Any:
    return value.strip() or None if isinstance(value, str) else value


Prompt = Annotated[Text, Field(max_length=LONGEST_PROMPT), AfterValidator(_not_blank)]
ModelName = Annotated[
    Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:/@\[\]-]*$", max_length=200)] | None,
    BeforeValidator(_trimmed),
]


class NewCodeSession(BaseModel):
    prompt: Prompt
    runner: Runner = "claude_code"
    model: ModelName = Field(None, description="An alias or a full id. Default: the CLI's own choice.")


class CodeSessionRow(BaseModel):
    """For anyone who reads runs, so its `prompt` and `error_message` are null for those who may not run a session."""

    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)

    id: str
    sandbox_id: str
    runner: Runner
    model: str | None
    credential_mode: CredentialMode
    prompt: str | None = Field(description="Its first 300 characters.")
    status: CodeStatus
    error_message: str | None
    exit_status: int | None
    num_turns: int | None
    duration_ms: float | None
    total_cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    event_count: int
    dropped_events: int
    diff_pending: bool = Field(description="True until the CLI has stopped, which is later than a cancel.")
    started_by: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


class TranscriptEntry(BaseModel):
    kind: Literal["text", "thinking", "call", "result", "notice"]
    text: str = Field(description="For a call, what it acts on.")
    name: str | None = None
    call_id: str | None = None
    arguments: dict[str, Any] | None = None
    is_error: bool = False


class CodeSessionDetail(CodeSessionRow):
    prompt: str
    result: str | None
    events_offset: int = 0
    events: list[dict[str, Any]] = Field([], description="As the CLI printed them, from `after` on.")
    transcript: list[TranscriptEntry] = Field([], description="The same events, in one form for both runners.")
    diff: str | None
    diff_truncated: bool
    diff_error: str | None


class CodeSessionReply(BaseModel):
    code_session: CodeSessionDetail


class RunnerState(BaseModel):
    runner: Runner
    label: str
    credential_mode: CredentialMode | None = Field(description="What the caller's next session would run on.")
    refusal: str | None = Field(None, description="Why it cannot run, and what to do.")
    code: Literal["unsupported", "not_connected", "login_held"] | None = None


class CodeSessionList(BaseModel):
    code_sessions: list[CodeSessionRow]
    runners: list[RunnerState]


class LoginState(BaseModel):
    sandbox_id: str
    repository: str
    status: LoginStatus
    logged_in: bool
    owned_by_you: bool
    held_by_another: bool
    credential_mode: CredentialMode | None
    authorize_url: str | None = Field(None, description="Only for the person who is signing in.")
    expires_at: datetime | None = None
    error_message: str | None = None


class LoginReply(BaseModel):
    login: LoginState


class LoginCode(BaseModel):
    claude_login_code: Annotated[str, StringConstraints(max_length=2000)] = Field(repr=False)


class CodeFacts(BaseModel):
    claude_code_auth: CredentialMode
    claude_code_connected: bool
    claude_code_login: MachineLogin | None = Field(description="In local_login mode.")
    claude_code_sandboxes: list[LoginState] | None = Field(description="In sandbox_login mode.")
    code_sessions_supported: bool
    codex_connected: bool
    code_runners: list[Runner]
