from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from pilothouse.browser.tools import Group
from pilothouse.sandboxes.backend import BrowserMode
from pilothouse.sandboxes.boot_spec import StartUrl


class NewSandboxBrowser(BaseModel):
    mode: BrowserMode = "headless"
    capabilities: list[Group] = Field([], max_length=20, description="Groups of tools, beside the core ones.")
    start_url: StartUrl | None = Field(None, description="A path of the app. Default: the sandbox's own, or /.")


class SandboxBrowserRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    mode: BrowserMode
    status: Literal["starting", "running", "stopped", "failed"]
    error_message: str | None
    server_key: str
    live_url: str | None = Field(None, description="The console's page that shows it, while it runs.")
    recording_id: str | None = None
    capabilities: list[Group]
    tools: list[str]
    minutes: int | None = Field(description="Once it has stopped, rounded up.")
    started_at: datetime | None
    stops_at: datetime
    stopped_at: datetime | None


class SandboxBrowserReply(BaseModel):
    browser: SandboxBrowserRow | None = Field(description="The latest. Null if the sandbox has had none.")
    modes: list[BrowserMode]
    # Why none can start, and what to change. None if one can.
    unavailable_because: str | None
