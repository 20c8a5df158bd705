"""Before a run's first replay on a project's sandbox: the boot, the run's turn, and the browser."""

import asyncio
from datetime import timedelta

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import PilothouseError
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.figures import scenarios_of
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.running.landing import Landing
from pilothouse.evaluations.running.planning import Planned, plan_against, takes_a_browser
from pilothouse.evaluations.running.replayers import pinned_agent
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.errors import RunFailure
from pilothouse.sandboxes.records import load_sandbox, require_ready

LONGEST_BOOT = timedelta(hours=1)
SECONDS_BETWEEN_LOOKS = 0.25


class _NotItsTurn(Exception):
    pass


class Staging:
    """The run's lease is kept meanwhile, so another process goes through this again if this one dies."""

    def __init__(self, evaluations: Evaluations, run: EvaluationRun, landing: Landing) -> None:
        self._evaluations, self._runs, self._run, self._landing = evaluations, evaluations.runs, run, landing
        self._started_browser_id: str | None = None

    async def enter(self) -> Terms:
        """The run's terms, now that its sandbox can say what tools it has."""
        run = self._run
        while not await self._runs.in_worker(_is_serving, self._runs.platform, run):
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
        while run.status == "pending" and not await self._take_turn():
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
        planned = await self._runs.in_worker(self._plan)
        run.selection = run.selection | {"sandbox": planned.sandbox and planned.sandbox.model_dump()}
        run.terms = planned.terms.model_dump(mode="json")
        await self._landing.write(terms=run.terms, selection=run.selection, expected_results=planned.replays)
        return planned.terms

    async def leave(self) -> None:
        if self._started_browser_id:
            release = self._evaluations.projects.release_browser
            await self._runs.in_worker(release, self._run.tenant_id, self._started_browser_id)

    async def _take_turn(self) -> bool:
        try:
            await self._landing.write(self._require_turn, status="running")
        except _NotItsTurn:
            return False
        return True

    def _require_turn(self, session: Session) -> None:
        """Runs on one sandbox go in the order in which they were asked for, whichever process holds them."""
        run, other = self._run, EvaluationRun
        take_turn(session.connection(), f"replays:{run.sandbox_id}")
        is_earlier = (other.status == "pending") & (tuple_(other.created_at, other.id) < (run.created_at, run.id))
        held = select(other.id).where(other.due_at.is_not(None), other.sandbox_id == run.sandbox_id, other.id != run.id)
        if session.scalar(held.where((other.status == "running") | is_earlier).limit(1)):
            raise _NotItsTurn

    def _plan(self) -> Planned:
        run, sandbox_id = self._run, self._run.sandbox_id or ""
        with self._runs.platform.database.read(run.tenant_id) as session:
            evaluation = find_evaluation(session, run.evaluation_id)
            agent, scenarios = pinned_agent(session, evaluation, run), scenarios_of(session, run)
        planned = Planned(agent, Terms.model_validate(run.terms), scenarios)
        plan_against(self._evaluations, evaluation, planned, sandbox_id)
        if takes_a_browser(planned) and not planned.problems:
            self._open_browser()
            plan_against(self._evaluations, evaluation, planned, sandbox_id)
        if planned.problems:
            raise planned.problems[0]
        return planned

    def _open_browser(self) -> None:
        run = self._run
        sandbox = load_sandbox(self._runs.platform, run.tenant_id, run.sandbox_id or "")
        try:
            browser, was_started = self._evaluations.projects.open_browser(sandbox, run.actor_id)
        except PilothouseError as error:
            raise RunFailure(f"The sandbox's browser could not start. {error.message}", error.code) from None
        self._started_browser_id = browser.id if was_started else None
        run.selection = run.selection | {"browser": {"server_key": browser.server_key, "started": was_started}}


def _is_serving(platform: Platform, run: EvaluationRun) -> bool:
    sandbox = load_sandbox(platform, run.tenant_id, run.sandbox_id or "")
    if sandbox.status == "failed":
        raise RunFailure(f"The sandbox did not boot. {sandbox.error_message}", "boot_failed")
    if sandbox.status not in ("pending", "provisioning"):
        require_ready(sandbox)
    elif now() - run.created_at > LONGEST_BOOT:
        raise RunFailure("The sandbox was still booting after an hour. Read its log, and run again.", "boot_timeout")
    return sandbox.is_ready
