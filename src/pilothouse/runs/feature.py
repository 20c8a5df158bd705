"""What a console holds of runs."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, ParamSpec, TypeVar

from anyio import to_thread
from fastapi import Depends, Request
from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.agents.editing import AGENT_DELETED_JOB
from pilothouse.browser.recording import Recordings
from pilothouse.browser.sessions import Browsers
from pilothouse.core.models import Event
from pilothouse.runs.answers import forget_answers_of_deleted_runs
from pilothouse.runs.browsing.keeper import Keeper, forget_browsers_of_deleted_runs
from pilothouse.runs.browsing.tools import browser_toolset
from pilothouse.runs.costs import reprice_runs
from pilothouse.runs.declarations import Declarations
from pilothouse.runs.dispatch import Dispatcher
from pilothouse.runs.drafts import Drafts
from pilothouse.runs.engine.journal import Plan
from pilothouse.runs.host import Host
from pilothouse.runs.loop import RunLoop
from pilothouse.runs.mcp.clients import McpClients
from pilothouse.runs.models import InputRequest
from pilothouse.runs.paces import Paces
from pilothouse.runs.sandboxed.runtimes import Runtimes
from pilothouse.runs.toolbox.toolsets import toolbox
from pilothouse.runs.tools.call_agent import agents_toolset
from pilothouse.runs.tools.tool import Tool
from pilothouse.sandboxes.browsing.ending import register_browser_endings
from pilothouse.sandboxes.browsing.feature import SandboxBrowsers
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.traces.feature import Traces
from pilothouse.traces.repricing import PRICES_CHANGED_JOB

P = ParamSpec("P")
T = TypeVar("T")


class Runs:
    """One for each process."""

    def __init__(self, traces: Traces, sandboxes: Sandboxes, declarations: Declarations) -> None:
        self.sandboxes = sandboxes
        self.platform, self.traces, self.declarations = traces.platform, traces, declarations
        # This console is a checkout's, which another console has booted.
        self.is_in_sandbox = bool(os.environ.get("PILOTHOUSE_SANDBOX_SESSION_ID"))
        self.loop = RunLoop()
        self.host = Host(self.loop.loop)
        self.drafts = Drafts(self.platform)
        self.paces = Paces(self.loop.loop, self.platform.settings.evaluation_concurrency)
        self.mcp = McpClients(self.platform)
        self.runtimes = Runtimes(sandboxes, self.mcp.pool)
        self.browsers = Browsers(self.platform, sandboxes.tunnel_port)
        self.recordings = Recordings(self.platform, self.browsers)
        self.keeper = Keeper(self)
        self.sandbox_browsers = SandboxBrowsers(sandboxes, self.browsers, self.recordings, self.keeper.wake)
        register_browser_endings(self.sandbox_browsers)
        toolsets = [*toolbox(self.platform), agents_toolset(self), browser_toolset(self)]
        self.toolsets = {toolset.name: toolset for toolset in toolsets}
        # From a tenant's id and a plan, all the tools of a run that has an owner. Each may block.
        self.owned_toolsets: dict[str, Callable[[str, Plan], Sequence[Tool]]] = {}
        # Each may refuse the answer to a request for a secret, and returns what to warn of.
        self.before_secret_answer: list[Callable[[Caller, InputRequest, str], list[str]]] = []
        # In the transaction that keeps such an answer.
        self.on_secret_answer: list[Callable[[Session, InputRequest, str], None]] = []
        self.dispatcher = Dispatcher(self)
        self._workers = ThreadPoolExecutor(8, "pilothouse-run-step")
        platform = self.platform
        platform.jobs.register(PRICES_CHANGED_JOB, lambda tenant_id, _: reprice_runs(platform.database, tenant_id))
        platform.jobs.register(AGENT_DELETED_JOB, lambda tenant_id, _: self._forget_deleted_runs(tenant_id))
        for sweep in (PRICES_CHANGED_JOB, AGENT_DELETED_JOB):
            platform.jobs.recover(sweep, select(Event.tenant_id).distinct())

    def _forget_deleted_runs(self, tenant_id: str) -> None:
        forget_answers_of_deleted_runs(self.platform, tenant_id)
        forget_browsers_of_deleted_runs(self.platform, tenant_id)

    async def in_worker(self, work: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """Blocking work of ours, from any loop, on threads that neither pages nor tools can use up."""
        return await asyncio.get_running_loop().run_in_executor(self._workers, partial(work, *arguments, **named))

    def close(self) -> None:
        self.dispatcher.close()
        self.keeper.close()
        self.loop.wait_for(self.mcp.pool.close())
        if models := sys.modules.get("pilothouse.llm.models"):
            self.loop.wait_for(models.close_models())
        elif clients := sys.modules.get("pilothouse.llm.clients"):
            self.loop.wait_for(clients.close_connections())
        self._workers.shutdown()
        self.loop.close()


async def _runs_of(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


RunsDep = Annotated[Runs, Depends(_runs_of)]


async def sync_declarations(runs: RunsDep, caller: CallerDep) -> None:
    """Before any route about agents, so that each tenant finds those of the host's code."""
    if not runs.declarations.is_in_sync(caller.tenant_id):
        await to_thread.run_sync(runs.declarations.sync, caller.tenant_id)
