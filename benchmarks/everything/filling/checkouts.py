"""Projects, sandboxes and what was done in them. Most are written as rows, as each would take a boot."""

import json
from typing import Any

from benchmarks.everything.filling.text import Writer
from benchmarks.everything.serving import Serving
from pilothouse.core.database import DEFAULT_TENANT, Base, new_id, now
from pilothouse.handoff.models import AuditEntry, Grant
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.models import Project
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.code.models import CodeEvent, CodeSession
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import PullRequest
from tests.support.processes import REPOSITORY

RECORDED = (REPOSITORY / "tests/support/coding_clis/claude-edits.jsonl").read_text().splitlines()


def fill(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    writer, scale = serving.writer, serving.store.scale
    projects = [_project(writer, writer.name(), f"acme/{writer.key()}") for _ in range(scale)]
    main = _project(writer, "Storefront", "acme/tiny")
    ended = [_sandbox(writer, project) for project in [*projects, *[main] * 2 * scale]]
    store_rows(serving, [main, *projects], ended, [_code_session(writer, sandbox.id) for sandbox in ended])
    for project, count in [(main, min(scale, 150)), *((each, 2) for each in projects)]:
        secrets = [{"name": f"TOKEN_{number}", "value": writer.key() * 2} for number in range(count)]
        serving.http.put(f"/api/projects/{project.id}/secrets", json={"secrets": secrets}).raise_for_status()
    for project, count in [*((each, 2) for each in [*projects, *[main] * scale]), (main, min(2 * scale, 190))]:
        candidates = [{"prompt": writer.sentence()} for _ in range(count)]
        exploration = serving.post("/api/explorations", project_id=project.id, candidates=candidates)["exploration"]
    return {"project": main.id, "exploration": exploration["id"]}


def add_history(serving: Serving, sandbox_id: str, ids: dict[str, Any]) -> dict[str, Any]:
    """Of the running sandbox, and of the waiting run's browser."""
    writer, scale = serving.writer, serving.store.scale
    sessions = [_code_session(writer, sandbox_id) for _ in range(scale)]
    long = sessions[0]
    long.event_count = len(RECORDED) * scale
    events = [
        CodeEvent(code_session_id=long.id, number=number, body=json.loads(line))
        for number, line in enumerate(RECORDED * scale)
    ]
    owners = [{"sandbox_id": sandbox_id}, {"run_id": ids["run"]}] * scale
    grants = [_grant(writer, owner) for owner in owners]
    entries = [
        AuditEntry(access_id=grants[0].id, tool="click", details={}, outcome="ok", **each) for each in owners * 5
    ]
    fixes = [_fix(writer, session, ids) for session in sessions]
    pull_requests = [_pull_request(writer, session) for session in sessions]
    browsers = [_browser(writer, sandbox_id) for _ in range(scale)]
    store_rows(serving, sessions, events, grants, entries, fixes, pull_requests, browsers)
    return {"code_session": long.id, "sandbox_grant": grants[0].id}


def store_rows(serving: Serving, *kinds: list[Base]) -> None:
    with serving.console.platform.database.write(DEFAULT_TENANT) as session:
        for rows in kinds:
            session.add_all(rows)
            session.flush()


def _project(writer: Writer, name: str, repository: str) -> Project:
    fields = {"name": name, "repository": repository, "source": "oauth", "console_url": ""}
    return Project(id=new_id(), created_at=writer.moment(), **fields)


def _sandbox(writer: Writer, project: Project) -> Sandbox:
    project.sandbox_id, moment = new_id(), writer.moment()
    fields = {"backend": "local", "source": "oauth", "is_private": True, "console_url": "", "is_released": True}
    fields |= {"id": project.sandbox_id, "project_id": project.id, "repository": project.repository}
    return Sandbox(status="expired", created_at=moment, expires_at=moment, **fields)


def _code_session(writer: Writer, sandbox_id: str) -> CodeSession:
    moment, diff = writer.moment(), "".join(f"+{writer.sentence()}\n" for _ in range(60))
    fields = {"runner": "claude_code", "credential_mode": "api_key", "status": "succeeded", "diff": diff}
    fields |= {"prompt": writer.paragraph(), "result": writer.paragraph(), "created_at": moment, "finished_at": moment}
    return CodeSession(id=new_id(), sandbox_id=sandbox_id, **fields)


def _fix(writer: Writer, session: CodeSession, ids: dict[str, Any]) -> Fix:
    item = {"kind": "fault", "fault": "missing_content", "count": 1, "scenario_keys": ["s0"], "models": []}
    fields = {"evaluation_id": ids["evaluation"], "run_id": ids["evaluation_run"], "brief": writer.paragraph()}
    fields |= {"code_session_id": session.id, "sandbox_id": session.sandbox_id, "created_at": session.created_at}
    return Fix(item=item | {"recommendation": writer.sentence()}, status="verified", needs_review=False, **fields)


def _pull_request(writer: Writer, session: CodeSession) -> PullRequest:
    fields = {"repository": "acme/tiny", "repository_url": "", "branch": writer.key(), "base_branch": "main"}
    fields |= {"title": writer.sentence(), "body": writer.paragraph(), "operation": "create", "attempt": new_id()}
    fields |= {"sandbox_id": session.sandbox_id, "created_at": session.created_at}
    return PullRequest(subject=f"sandbox:{session.sandbox_id}", status="failed", **fields)


def _browser(writer: Writer, sandbox_id: str) -> SandboxBrowser:
    fields = dict.fromkeys(("created_at", "stops_at", "stopped_at"), writer.moment())
    return SandboxBrowser(
        sandbox_id=sandbox_id, mode="headless", capabilities=[], origin="", status="stopped", **fields
    )


def _grant(writer: Writer, owner: dict[str, str]) -> Grant:
    fields = {"allowed_tools": ["click"], "allowed_origins": [], "max_fps": 15, "expires_at": now()}
    return Grant(id=new_id(), session_id="ended", digest=writer.key(), **fields, **owner)
