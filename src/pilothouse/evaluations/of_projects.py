"""What a run must ask of projects, which are built on evaluations."""

from typing import Protocol

from pilothouse.agents.models import Agent
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.models import Sandbox
from pilothouse.scoring.scenarios import Shape


class RunProject(Shape):
    id: str
    name: str
    agent_id: str | None
    sandbox_id: str | None
    start_url: str
    replays_at_once: int


class KnowsProjects(Protocol):
    """Each method blocks."""

    def of_agent(self, agent: Agent) -> RunProject | None: ...

    def of_sandbox(self, sandbox: Sandbox) -> RunProject | None: ...

    def open_browser(self, sandbox: Sandbox, actor_id: str | None) -> tuple[SandboxBrowser, bool]:
        """With whether it was started now. Then it stops by itself once no run needs it."""

    def release_browser(self, tenant_id: str, browser_id: str) -> None:
        """Stops it now, if no run needs it."""
