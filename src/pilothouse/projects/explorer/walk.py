"""A walk as its run's tools see it. Each call passes through here, to be counted, cut to size or turned away."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pilothouse.access.scrubber import scrubbed
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.protocol import Done, Hide
from pilothouse.core.errors import PilothouseError
from pilothouse.projects.explorations.records import changing, find_exploration, load_exploration
from pilothouse.projects.explorer.browsers import secrets_to_hide
from pilothouse.projects.explorer.budget import count_usage
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import find_project
from pilothouse.recordings.models import Recording
from pilothouse.runs.browsing.driving import Browsing
from pilothouse.runs.ending import stop_run
from pilothouse.runs.engine.journal import Call, Plan
from pilothouse.runs.engine.results import as_text, for_model
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import ErrorWithResult, Tool, ToolError, WithFiles
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.records import find_sandbox

SIGN_IN, FINISH = "sign_in", "finish"
LONGEST_RESULT = 24_000
TURNS_TO_FINISH = 3

CUT = "… (cut: the rest was too long)"
IS_OVER = "The walk is over"
_WHY = {
    "finished": "you have finished it",
    "stopped": "a person has stopped it",
    "budget_minutes": "its time is used up",
    "budget_steps": "its steps are used up",
    "budget_cost": "its budget for cost is used up",
    "budget_context": "this conversation has grown too long",
}


def cut_short(projects: Projects, tenant_id: str, run_id: str) -> None:
    stop_run(projects.runs, tenant_id, run_id, "cancelled", "Its walk was over, and it had not finished.", "walk_over")


class Walk:
    """Making one reads the database."""

    def __init__(self, projects: Projects, tenant_id: str, plan: Plan) -> None:
        assert plan.owner and plan.browser  # noqa: PT018
        self.projects, self.platform = projects, projects.platform
        self.tenant_id, self.id = tenant_id, plan.owner.subject
        with self.platform.database.read(tenant_id) as session:
            exploration = find_exploration(session, self.id)
            browser = session.get_one(SandboxBrowser, plan.browser.id)
            self.project = find_project(session, exploration.project_id or "")
            self.sandbox, self.origin = find_sandbox(session, browser.sandbox_id), browser.origin
        self._run_id = exploration.run_id or ""
        self._over_at_turn: int | None = None
        self._has_begun = False

    @property
    def segment(self) -> Segment:
        return self.projects.runs.dispatcher.executions[self._run_id].segment

    @property
    def browsing(self) -> Browsing:
        return self.projects.runs.dispatcher.executions[self._run_id].browsing

    def metered(self, tool: Tool) -> Tool:
        async def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
            await self._admit(tool)
            try:
                answer = self._cut(await tool.call(context, arguments))
            except (ToolError, PilothouseError, BrowserRefused) as error:
                await self._count([str(error), error.result] if isinstance(error, ErrorWithResult) else str(error))
                raise error if isinstance(error, ToolError) else ToolError(error.message) from None
            await self._count(answer.value if isinstance(answer, WithFiles) else answer)
            return answer

        # One at a time, so that a candidate follows the steps that led to it, and no call slips past the budget.
        return replace(tool, call=call, uses_browser=True)

    async def hide_secrets(self) -> None:
        values = await asyncio.to_thread(secrets_to_hide, self.platform, self.project, self.sandbox)
        await self.browsing.ask(Hide(values), Done)

    async def _admit(self, tool: Tool) -> None:
        exploration = await asyncio.to_thread(load_exploration, self.platform, self.tenant_id, self.id)
        if exploration.stop_reason is None:
            if not self._has_begun:
                await self._begin()
            return
        turn = len(self.segment.journal.turns)
        self._over_at_turn = self._over_at_turn or turn
        if turn - self._over_at_turn >= TURNS_TO_FINISH:
            await self.segment.recorder.save()
            await asyncio.to_thread(cut_short, self.projects, self.tenant_id, self._run_id)
        if tool.name != FINISH:
            raise ToolError(f"{IS_OVER}: {_WHY[exploration.stop_reason]}. Call finish, with a summary.")

    async def _begin(self) -> None:
        """While another run drives the sandbox's browser, this one has a copy, with a recording of its own."""

        def link_recording(recording_id: str) -> None:
            with changing(self.platform, self.tenant_id, self.id) as (session, exploration):
                exploration.recording_id = recording_id if session.get(Recording, recording_id) else None

        await asyncio.to_thread(link_recording, self.browsing.owner_id)
        with suppress(BrowserRefused):  # The call itself then finds that the browser has gone.
            await self.hide_secrets()
        self._has_begun = True

    def _cut(self, answer: Any) -> Any:
        if isinstance(answer, WithFiles):
            return replace(answer, value=self._cut(answer.value))
        # Scrubbing comes before cutting, which could leave half of a secret.
        text = as_text(answer := scrubbed(answer, self.segment.recorder.scrubber))
        return answer if len(text) <= LONGEST_RESULT else text[: LONGEST_RESULT - len(CUT)] + CUT

    async def _count(self, answer: Any) -> None:
        calls, cost = self.segment.journal.calls.values(), self.segment.recorder.cost
        characters = len(as_text(answer)) + sum(len(as_text(for_model(call.ended))) for call in calls if call.ended)
        steps = sum(map(_is_step, calls))

        def write() -> None:
            with changing(self.platform, self.tenant_id, self.id) as (_, exploration):
                count_usage(exploration, cost, steps, characters)

        await asyncio.to_thread(write)


def _is_step(call: Call) -> bool:
    was_turned_away = call.ended and (call.ended.error or "").startswith(IS_OVER)
    return bool(call.started and not was_turned_away) and (call.name == SIGN_IN or call.name.startswith("browser_"))
