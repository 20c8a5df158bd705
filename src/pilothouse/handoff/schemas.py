from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from pilothouse.handoff.errors import invalid_fields
from pilothouse.handoff.origins import exact_origin

BrowserTool = Literal[
    "status", "stream", "screenshot", "click", "type", "press_key", "scroll", "interrupt", "resume", "human_input",
    "input", "select_tab", "close_tab", "answer_dialog", "select_option", "upload", "go_back", "reload",
]  # fmt: skip
TOOLS: tuple[BrowserTool, ...] = get_args(BrowserTool)
VIEW_ONLY: list[BrowserTool] = ["status", "stream"]
CONTROL_TOOLS = frozenset(TOOLS) - {"status", "stream", "screenshot"}


class NewBrowserGrant(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    allowed_tools: list[BrowserTool] = Field(default_factory=VIEW_ONLY.copy, min_length=1, max_length=50)
    allowed_origins: list[Annotated[str, AfterValidator(exact_origin)]] = Field(default_factory=list, max_length=20)
    expires_in: int = Field(900, ge=60, le=3600, description="In seconds")
    max_fps: int = Field(15, ge=1, le=60)

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_with_a_code(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, bytes):  # Not sent as JSON, for which there is a better message.
            return validate(given)
        try:
            return validate(given)
        except ValidationError as error:
            raise invalid_fields(error, expires_in="INVALID_EXPIRY", allowed_origins="INVALID_ORIGIN") from None


class BrowserGrant(BaseModel):
    access_id: str
    token: str = Field(description="Shown this once")
    expires_at: datetime
    run_id: str | None = Field(description="Null in a grant to a sandbox's browser")
    sandbox_id: str | None
    session_id: str
    allowed_tools: list[BrowserTool]
    allowed_origins: list[str]
    max_fps: int
    embed_url: str
    sdk_url: str
    control_url: str
    stream_url: str
    frame_url: str
    transport: Literal["websocket", "polling"] = Field(description="Under WSGI, poll frame_url for want of a stream")


class Intervention(BaseModel):
    state: str = Field(description="requested, paused or resuming")


class HumanAction(BaseModel):
    checkpoint_id: str
    instructions: str
    response_accepted: bool


class Handover(BaseModel):
    """Who has the browser."""

    status: str = Field(description="running, waiting_for_human_live, awaiting_input, or how the run has just ended")
    intervention: Intervention | None
    human_action: HumanAction | None
    control: Literal["mine", "other"] | None
    run_id: str | None = Field(description="Null while no run drives a sandbox's browser")


class Viewport(BaseModel):
    width: int
    height: int


class BrowserTab(BaseModel):
    id: int
    url: str
    title: str
    current: bool


class BrowserDialog(BaseModel):
    type: str
    message: str
    default_value: str


class BrowserStatus(Handover):
    url: str
    title: str
    viewport: Viewport
    tabs: list[BrowserTab]
    dialog: BrowserDialog | None
    file_chooser: Literal["one", "many"] | None
    allowed_tools: list[BrowserTool]
    expires_at: datetime


class BrowserScreenshot(BaseModel):
    data: str = Field(description="In Base64")
    content_type: str
    width: int
    height: int


class GestureDone(BaseModel):
    ok: bool = True


CommandResult = BrowserStatus | Handover | BrowserScreenshot | GestureDone


class CommandReply(BaseModel):
    result: CommandResult


class AuditQuery(BaseModel):
    before: int | None = Field(None, ge=0, lt=2**63, description="The last page's next_before")
    per_page: int = Field(100, ge=1, le=500)


class AuditRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    access_id: str
    issued_by: str | None
    tool: str = Field(description="A tool, or grant, revoke or unknown")
    details: dict[str, Any]
    outcome: str = Field(description="ok, or the error's code")
    created_at: datetime


class AuditPage(BaseModel):
    entries: list[AuditRow]
    next_before: int | None
