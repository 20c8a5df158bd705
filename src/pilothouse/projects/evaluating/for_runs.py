"""Answers what an evaluation's run asks of projects."""

from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, select

from pilothouse.access.caller import KeyGrant
from pilothouse.access.grants import ACTIONS
from pilothouse.agents.models import Agent
from pilothouse.evaluations.of_projects import RunProject
from pilothouse.projects.explorer import browsers
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import load_project
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.models import Sandbox


@dataclass(frozen=True)
class ProjectsForRuns:
    projects: Projects

    def of_agent(self, agent: Agent) -> RunProject | None:
        return self._find(agent.tenant_id, Project.agent_id == agent.id)

    def of_sandbox(self, sandbox: Sandbox) -> RunProject | None:
        return self._find(sandbox.tenant_id, Project.id == sandbox.project_id) if sandbox.project_id else None

    def open_browser(self, sandbox: Sandbox, actor_id: str | None) -> tuple[SandboxBrowser, bool]:
        """The run was checked as it was asked for. Its browser is pinned to the app, and so runs no command."""
        platform = self.projects.platform
        project = load_project(platform, sandbox.tenant_id, sandbox.project_id or "")
        grant = KeyGrant(frozenset(["workflows:run"]), frozenset(ACTIONS), creator_id=actor_id or "")
        caller = replace(platform.own_caller(sandbox.tenant_id), key=grant, is_operator=True)
        browser, was_started = browsers.project_browser(self.projects, caller, project, sandbox)
        if was_started:  # For a run that is cancelled or deleted.
            with platform.database.write(sandbox.tenant_id) as session:
                platform.jobs.enqueue(session, browsers.RELEASE_JOB, browser_id=browser.id)
        return browser, was_started

    def release_browser(self, tenant_id: str, browser_id: str) -> None:
        browsers.release_browser(self.projects, tenant_id, browser_id)

    def _find(self, tenant_id: str, which: ColumnElement[bool]) -> RunProject | None:
        with self.projects.platform.database.read(tenant_id) as session:
            project = session.scalar(select(Project).where(which))
        return RunProject.model_validate(project, from_attributes=True) if project else None
