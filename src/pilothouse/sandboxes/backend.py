"""What runs sandboxes. A backend has the methods of `SandboxBackend`, and those of any other protocol here.

Each method blocks, and may be called from any of the console's processes. docs/sandbox-backends.md gives the contract.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol, runtime_checkable

from pydantic import BaseModel

from pilothouse.access.scrubber import Scrubber
from pilothouse.github.repositories import Checkout
from pilothouse.sandboxes.boot_spec import BootSpec

BrowserMode = Literal["headless", "headed"]


@dataclass(frozen=True, kw_only=True)
class SandboxSession:
    id: str
    repository: str
    expires_at: datetime
    # For all that the backend stores or reports. It knows the checkout's token and the values below.
    scrubber: Scrubber = field(repr=False)
    # For `create_sandbox` alone.
    checkout: Checkout | None = None
    # What the console lends the app, whenever it is started: a key for its traces, and provider keys by consent.
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)


class AppColumn(BaseModel):
    name: str
    type: str


class AppModel(BaseModel):
    name: str
    table: str
    columns: list[AppColumn]
    # With these two it can be given to a project's App assistant.
    module: str | None = None
    orm: Literal["django", "sqlalchemy"] | None = None
    # None where it has no column `id`.
    id_type: str | None = None


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """A booted app."""

    url: str
    mcp_url: str
    mcp_token: str | None = field(repr=False)
    commit: str
    # None where the ref was a tag or a commit.
    branch: str | None
    app_models: list[AppModel] = field(default_factory=list)


class BootFailed(Exception):
    """Its text names the step and ends with its log. All that the boot started has been stopped."""


class SandboxStatus(BaseModel):
    id: str
    status: Literal["booting", "running", "stopped", "missing"]


class BootStep(BaseModel):
    name: str
    status: Literal["pending", "running", "succeeded", "failed", "skipped"]
    started_at: datetime | None
    finished_at: datetime | None
    duration_ms: float | None
    detail: str | None


class BootStatus(BaseModel):
    mode: Literal["sandbox_yml", "spec"]
    kind: str | None
    failed_step: str | None
    kept: bool
    resumable_steps: list[str]
    steps: list[BootStep]


class LogPage(BaseModel):
    step: str
    offset: int
    next_offset: int
    size: int
    eof: bool
    text: str


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: Literal["added", "modified", "deleted"]
    # As git writes them: 100644, 100755, 120000 for a symlink, 160000 for a repository. None where there is no file.
    mode: str | None
    base_mode: str | None = None
    size: int | None = None


@dataclass(frozen=True)
class Changes:
    base_commit: str
    files: list[ChangedFile]


@runtime_checkable
class SandboxBackend(Protocol):
    # Whether a checkout's code is kept from the console's machine and files.
    isolates: bool

    def create_sandbox(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        """Checks out and boots, or raises `BootFailed`."""

    def status(self, sandbox_id: str) -> SandboxStatus: ...

    def terminate(self, sandbox_id: str) -> bool:
        """True once nothing is left of it, as also when nothing was. After False the console asks again."""

    def list_sandboxes(self) -> list[SandboxStatus]: ...

    def cleanup_expired(self) -> int:
        """Terminates those that are past their time, and counts them."""


@runtime_checkable
class ReportsBoots(Protocol):
    def boot_status(self, session: SandboxSession) -> BootStatus | None: ...

    def boot_log(self, session: SandboxSession, step: str, offset: int, limit: int) -> LogPage | None:
        """A page ends at a line break, unless it holds none. None if the step has no log."""


@runtime_checkable
class ResumesBoots(Protocol):
    def resume_boot(self, session: SandboxSession, boot_spec: BootSpec | None, from_step: str | None) -> Runtime:
        """Goes on with a boot that failed and was kept, from the step that failed unless one is named."""


@runtime_checkable
class RefreshesRuntime(Protocol):
    def refresh_runtime(self, session: SandboxSession, boot_spec: BootSpec | None) -> Runtime:
        """Starts the app again on the checkout as it is now. After `BootFailed` the checkout is still there."""


@runtime_checkable
class AllowsBrowsers(Protocol):
    def browser_modes(self) -> Sequence[BrowserMode]:
        """The console runs the browser on its own machine, from which the app's `url` must be reachable."""


@runtime_checkable
class ReadsFiles(Protocol):
    def changed_files(self, session: SandboxSession) -> Changes:
        """Since it was checked out, less what the repository ignores. None of the checkout's git setup runs."""

    def read_file(self, session: SandboxSession, path: str, *, base: bool = False) -> bytes | None:
        """With `base`, as it was checked out. A symlink reads as its target. None where nothing is."""


@runtime_checkable
class ReadsBaseQuickly(Protocol):
    def base_reader(self, session: SandboxSession) -> AbstractContextManager[Callable[[str], bytes | None]]:
        """Gives `read_file` with `base`, for a backend that can serve many reads more cheaply together."""


@runtime_checkable
class ReadsMail(Protocol):
    def last_mail(self, session: SandboxSession, to: str) -> bytes | None:
        """The newest message that the app sent to this address, in any letter case, as it was sent."""
