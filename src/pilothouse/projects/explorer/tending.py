"""Sees a walk through: begins its run, keeps its clock, and closes it. The job comes round each second until then."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any, cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.records import find_agent
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, NotFound, Overloaded, PilothouseError
from pilothouse.projects.evaluating.tools import callable_tools
from pilothouse.projects.explorations.ending import finish_exploration
from pilothouse.projects.explorations.models import Exploration
from pilothouse.projects.explorations.records import announce, changing, find_exploration, load_exploration
from pilothouse.projects.explorations.schemas import StopReason
from pilothouse.projects.explorer.agent import brief, explorer_agent, explorer_model
from pilothouse.projects.explorer.browsers import release_browser
from pilothouse.projects.explorer.budget import REASON_OF_CODE, Budget, count_usage
from pilothouse.projects.explorer.sign_in import sign_in_of
from pilothouse.projects.explorer.tools import BROWSER_TOOLS, TOOLSET
from pilothouse.projects.explorer.walk import cut_short
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import load_project
from pilothouse.runs.engine.journal import Owner, PlannedBrowser
from pilothouse.runs.models import UNFINISHED, Run
from pilothouse.runs.owned import Commission, begin_owned_run
from pilothouse.sandboxes.browsing.models import KEY_PREFIX

WALK_JOB = "projects.walk"
ROUND = timedelta(seconds=0.9)
SECONDS_TO_FINISH = 15
BROWSER_GONE = "The browser stopped during the walk, as it does with its sandbox and with the console. Explore again."


def tend_walk(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    try:
        exploration = load_exploration(projects.platform, tenant_id, job["exploration_id"])
        problem = _begin(projects, exploration, job["browser_id"]) if exploration.status == "pending" else None
        exploration, run = _keep_clock(projects, tenant_id, job)
    except NotFound:  # Its project has been deleted.
        return _release(projects, tenant_id, job)
    if run is None or run.status not in UNFINISHED:
        # The status last, so that whoever sees it finds the recording complete.
        _release(projects, tenant_id, job)
        with suppress(NotFound):
            _close(projects, exploration, run, problem)
    elif time.time() - job.get("over_since", time.time()) > SECONDS_TO_FINISH:
        cut_short(projects, tenant_id, run.id)
    return None


def _begin(projects: Projects, exploration: Exploration, browser_id: str) -> str | None:
    """Why it could not, if so."""
    try:
        _make_way(projects, exploration)
        _begin_run(projects, exploration, browser_id)
    except Overloaded:
        raise
    except PilothouseError as error:
        return error.message
    return None


def _make_way(projects: Projects, exploration: Exploration) -> None:
    """A walk that was just stopped may still hold the browser."""
    earlier = select(Run.id).join(Exploration, Exploration.run_id == Run.id).where(Run.status.in_(UNFINISHED))
    earlier = earlier.where(Exploration.project_id == exploration.project_id, Exploration.id != exploration.id)
    with projects.platform.database.read(exploration.tenant_id) as session:
        run_ids = session.scalars(earlier).all()
    for run_id in run_ids:
        cut_short(projects, exploration.tenant_id, run_id)


def _begin_run(projects: Projects, exploration: Exploration, browser_id: str) -> None:
    platform, budget = projects.platform, Budget(**exploration.budget)
    project = load_project(platform, exploration.tenant_id, exploration.project_id or "")
    with platform.database.read(project.tenant_id) as session:
        target = find_agent(session, project.agent_id or "")
    model = explorer_model(platform, project)

    def mark_running(session: Session, run: Run) -> None:
        locked = find_exploration(session, exploration.id, lock=True)
        if locked.status != "pending":
            raise Conflict("It was stopped before it began.")
        locked.status, locked.run_id, locked.started_at = "running", run.id, now()
        announce(platform, session, locked)

    commission = Commission(
        owner=Owner(TOOLSET, exploration.id),
        prompt=brief(project, target, callable_tools(projects, project), sign_in_of(platform, project).sign_in, budget),
        provider=model.provider,
        model=model.model,
        source="explorer",
        limits=budget.run_limits(),
        browser=PlannedBrowser(browser_id, f"{KEY_PREFIX}{exploration.sandbox_id}", BROWSER_TOOLS),
        alongside=mark_running,
    )
    begin_owned_run(projects.runs, explorer_agent(platform, project, model), commission)


def _keep_clock(projects: Projects, tenant_id: str, job: dict[str, Any]) -> tuple[Exploration, Run | None]:
    with changing(projects.platform, tenant_id, job["exploration_id"]) as (session, exploration):
        run = session.get(Run, exploration.run_id) if exploration.run_id else None
        if run and run.status in UNFINISHED:
            count_usage(exploration, run.cost)
            over = {"over_since": time.time()} if exploration.stop_reason else {}
            projects.platform.jobs.enqueue_at(session, now() + ROUND, WALK_JOB, **over | job)
        elif run:
            reason = exploration.stop_reason
            count_usage(exploration, run.cost)
            exploration.stop_reason = reason  # It ended by itself first.
    return exploration, run


def _release(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    if job["owns_browser"]:
        release_browser(projects, tenant_id, job["browser_id"], after_walk=job["exploration_id"])


def _close(projects: Projects, exploration: Exploration, run: Run | None, problem: str | None) -> None:
    reason, summary = cast(StopReason | None, exploration.stop_reason), None
    if run is None:
        problem = problem or "The explorer's run was deleted."
    elif run.status == "failed":
        reason = reason or REASON_OF_CODE.get(run.error_code or "")
        problem = BROWSER_GONE if run.error_code == "browser_stopped" else run.error_message
    else:
        reason = reason or ("finished" if run.status == "complete" else "stopped")
        summary = None if exploration.summary else run.output
    error = None if reason else problem
    finish_exploration(projects.platform, exploration.tenant_id, exploration.id, reason, summary=summary, error=error)
