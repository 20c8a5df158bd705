"""What a console holds of sandboxes' browsers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from pilothouse.access.platform import Platform
from pilothouse.browser.recording import Recordings
from pilothouse.browser.sessions import Browsers
from pilothouse.sandboxes.feature import Sandboxes


@dataclass(frozen=True)
class SandboxBrowsers:
    """One for each process."""

    sandboxes: Sandboxes
    sessions: Browsers
    recordings: Recordings
    # Has this process store what its browsers record, and call `ending.tend` for those in `hosted`.
    wake_keeper: Callable[[], None]
    # The ids of the browsers that this process has started.
    hosted: set[str] = field(default_factory=set)

    @property
    def platform(self) -> Platform:
        return self.sandboxes.platform


async def _browsers_of(request: Request) -> SandboxBrowsers:
    browsers: SandboxBrowsers = request.app.state.sandbox_browsers
    return browsers


SandboxBrowsersDep = Annotated[SandboxBrowsers, Depends(_browsers_of)]
