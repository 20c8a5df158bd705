"""Every route with what it asks of a caller, and records to call them on."""

import base64
import json
import re
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from pilothouse.access.members.models import MemberLink, StoredMember
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.evaluations.models import StoredResult
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.running.rows import new_run
from pilothouse.evaluations.stored import result_columns
from pilothouse.evaluations.terms import Terms
from pilothouse.github.models import Installation
from pilothouse.handoff.models import Grant
from pilothouse.projects.models import Project
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.models import Sandbox
from pilothouse.scoring.results import Result
from pilothouse.scoring.scenarios import Scenario
from tests.support.agents import calling, new_agent
from tests.support.recordings import visit
from tests.support.sample_trace import sample_trace
from tests.support.suites import new_suite, result

READ, WRITE = "traces:read", "traces:write"
RUNS, RUN, EDIT = "runs:read", "workflows:run", "agents:write"
EITHER_READ = f"{READ} or {RUNS}"
EVALS = "evals:write"
READ_EVALS = f"{RUNS} or {EVALS}"
OPEN = "open to everyone"
ANY_KEY = "any key"
READ_AND_RUN = "a key that both reads and starts runs"
READ_AND_EVALUATE = "a key that both reads the turn and works on evaluations"
FULL_KEY = "a key with all the default scopes"


@dataclass
class Route:
    line: str
    scope: str
    action: str | None = None
    send: dict = field(default_factory=dict)
    # To the record's owner, where a read needs more than the tests can store.
    answers: int = 200

    @property
    def method(self):
        return self.line.split()[0]

    @property
    def path(self):
        return self.line.split()[1].partition("?")[0]

    @property
    def names_a_record(self):
        """Of the tenant's own. Templates and the catalog are everyone's, and a score may come before its trace."""
        return bool(re.search("{(?!template|catalog|unknown)", self.line)) and not REPORTING.fullmatch(self.line)

    def call(self, http, ids):
        with http.stream(self.method, self.line.split()[1].format(**ids), **self.send) as reply:
            endless = reply.headers.get("content-type", "").startswith("text/event-stream")
            return reply.status_code, "" if endless else reply.read().decode(errors="replace")


OTLP = {"json": {}}
CONTENT = {"json": {"content": "Changed"}}
CONTROL = {"json": {"allowed_tools": ["click"]}}
COMPARISON = {
    "json": {"messages": [{"role": "user", "content": "Hi"}], "models": [{"provider": "anthropic", "model": "m"}]}
}
QUESTION = {"json": {"message": "Why?", "provider": "anthropic", "model": "m", "consent": {"provider": "anthropic"}}}
NEW_EVALUATION = {"json": {"evaluation": {"agent_id": "none", "name": "New", "run": False}}}
SUITE = "/api/evaluations/{evaluation}"
LIVE_RULE = "/api/live_scoring/rules/{live_rule}"
CHANNEL = "/api/alerts/channels/{channel}"
COSTLY = {"metric": "cost", "threshold": 5}
CATALOG = "/api/scenario_catalogs/{scenario_catalog}"
NEW_CATALOG = {"json": {"document": "catalog: new\nproducts: []"}}
SUITE_RUN = SUITE + "/runs/{evaluation_run}"
RECORDING = "/api/session_recordings/{recording}"
SANDBOX = "/api/sandboxes/{sandbox}"
PROJECT = "/api/projects/{project}"
EXPLORATION = "/api/explorations/{exploration}"
CANDIDATES = {"json": {"candidate_ids": [1], "state": "rejected"}}
CODE_SESSION = SANDBOX + "/code_sessions/{code_session}"
INSTALLATION = "/api/github_installations/{installation}"
BATCH = {"json": {"sent_at": 0, "recording_events": []}}
ROUTES = [
    Route("GET /healthz", OPEN),
    Route("GET /openapi.json", ANY_KEY),
    Route("GET /api/console", ANY_KEY),
    Route("GET /api/operator", ANY_KEY),
    Route("GET /api/events", EITHER_READ),
    Route("GET /api/events/poll", EITHER_READ, send={"params": {"after": 0}}),
    Route("POST /mcp", ANY_KEY, send={"json": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}),
    Route("GET /api/api_keys", FULL_KEY),
    Route("POST /api/api_keys", FULL_KEY, "manage_api_keys", {"json": {"name": "new"}}),
    Route("DELETE /api/api_keys/{key}", FULL_KEY, "manage_api_keys"),
    Route("GET /api/members", FULL_KEY),
    Route("PATCH /api/members/{member}", FULL_KEY, "manage_settings", {"json": {"role": "viewer"}}),
    Route("POST /api/members/{member}/password_link", FULL_KEY, "manage_settings"),
    Route("DELETE /api/members/{member}/sessions", FULL_KEY, "manage_settings"),
    Route("DELETE /api/members/{member}", FULL_KEY, "manage_settings"),
    Route("GET /api/invitations", FULL_KEY),
    Route("POST /api/invitations", FULL_KEY, "manage_settings", {"json": {"email": "new@example.com"}}),
    Route("DELETE /api/invitations/{invitation}", FULL_KEY, "manage_settings"),
    Route("GET /api/account", ANY_KEY),  # A key has no account, so these answer it 404.
    Route("PATCH /api/account", ANY_KEY, send={"json": {"name": "New"}}),
    Route("PUT /api/account/password", ANY_KEY, send={"json": {"password": "x" * 12, "current_password": "y"}}),
    Route("DELETE /api/account/sessions", ANY_KEY),
    Route("DELETE /api/account/sessions/{member}", ANY_KEY),
    Route("DELETE /api/session", ANY_KEY),
    Route("GET /api/audit_log", FULL_KEY, "manage_settings"),
    Route("POST /v1/traces", WRITE, send=OTLP),
    Route("POST /v1/logs", WRITE, send=OTLP),
    Route("POST /v1/metrics", WRITE, send=OTLP),
    Route("POST /v1/{unknown_signal}", ANY_KEY, send=OTLP),
    Route("POST /api/public/otel/v1/traces", WRITE, send=OTLP),
    Route("POST /api/traces", WRITE, send={"json": {"traces": []}}),
    Route("GET /api/ingest_status", READ),
    Route("GET /api/traces", READ),
    Route("GET /api/traces/facets", READ),
    Route("GET /api/traces/arrivals?after=0", READ),
    Route("GET /api/traces/export", READ),
    Route("GET /api/traces/{trace}", READ),
    Route("GET /api/traces/{trace}/spans/{span}", READ),
    Route("GET /api/traces/{trace}/files/{file}", READ),
    Route("DELETE /api/traces/{trace}/scores/{score}", FULL_KEY, "delete_traces"),  # Of another author.
    Route("DELETE /api/traces/{trace}", FULL_KEY, "delete_traces"),
    Route("DELETE /api/traces", FULL_KEY, "delete_traces", {"params": {"all": True}}),
    Route("POST /api/traces/{trace}/scores", WRITE, send={"json": {"name": "feedback", "value": 0}}),
    Route("GET /api/repositories", f"{RUN} or {EVALS}"),
    Route("GET /api/github_connection", FULL_KEY),
    Route("GET /api/github_connection/connect", FULL_KEY),  # A navigation's refusal is a redirect to Settings.
    Route("GET /api/github_connection/callback", FULL_KEY),
    Route("GET /api/github_connection/repositories", FULL_KEY, "manage_github"),
    Route("PATCH /api/github_connection", FULL_KEY, "manage_github", {"json": {"repositories": []}}),
    Route("DELETE /api/github_connection", FULL_KEY, "manage_github"),
    Route("GET /api/github_installations", FULL_KEY),
    Route("GET /api/github_installations/install", FULL_KEY),
    Route("GET /api/github_installations/callback", FULL_KEY),
    Route(f"GET {INSTALLATION}/repositories", FULL_KEY, "manage_github", answers=422),
    Route(f"PATCH {INSTALLATION}", FULL_KEY, "manage_github", {"json": {"repositories": []}}),
    Route(f"POST {INSTALLATION}/check", FULL_KEY, "manage_github"),
    Route(f"DELETE {INSTALLATION}", FULL_KEY, "manage_github"),
    Route("POST /api/github_app_manifest", FULL_KEY, "manage_github"),
    Route("GET /api/github_app_manifest/callback", FULL_KEY),
    Route("GET /api/data/space", FULL_KEY),
    Route("GET /api/data/retention", FULL_KEY),
    Route("PUT /api/data/retention", FULL_KEY, "manage_settings", {"json": {}}),
    Route("POST /api/data/retention/preview", FULL_KEY, "manage_settings", {"json": {"trace_days": 1}}),
    Route("GET /api/data/redaction", FULL_KEY),
    Route("PUT /api/data/redaction", FULL_KEY, "manage_settings", {"json": {}}),
    Route("POST /api/data/redaction/try", FULL_KEY, "manage_settings", {"json": {"text": "Hi"}}),
    Route("GET /api/data/erasures", FULL_KEY),
    Route("GET /api/data/erasures/{erasure}", FULL_KEY),
    Route("POST /api/data/erasures", FULL_KEY, "delete_traces", {"json": {"user": "nobody"}}),
    Route("POST /api/data/erasures/preview", FULL_KEY, "delete_traces", {"json": {"user": "nobody"}}),
    Route("GET /api/prices", READ),
    Route("DELETE /api/prices/{price}", FULL_KEY, "manage_settings"),
    Route("PUT /api/prices", FULL_KEY, "manage_settings", {"json": {"model": "other", "input": 1, "output": 1}}),
    Route("GET /api/metrics", READ),
    Route("GET /console", ANY_KEY),
    Route("GET /console/", ANY_KEY),
    Route("GET /console/plain.css", ANY_KEY),
    Route("GET /console/traces", READ),
    Route("GET /console/traces/{trace}", READ),
    Route("GET /console/metrics", READ),
    Route("GET /api/agents", EITHER_READ),
    Route("GET /api/agents/presets", EITHER_READ),
    Route("GET /api/agents/{agent}", EITHER_READ),
    Route("GET /api/agents/{agent}/versions", EITHER_READ),
    Route("GET /api/agents/{agent}/export", EITHER_READ),
    Route("GET /api/agents/{agent}/analytics", EITHER_READ),
    Route("GET /api/agents/{agent}/tool_roster", EITHER_READ),
    Route("GET /api/agents/{agent}/recorded_models", EITHER_READ),
    Route("GET /api/agents/{agent}/runs", RUNS),
    Route("GET /api/agents/{agent}/conversations", RUNS),
    Route("GET /api/agents/{agent}/memories", RUNS),
    Route("GET /api/templates", EITHER_READ),
    Route("GET /api/templates/{template}", EITHER_READ),
    Route("GET /api/provider_keys", EITHER_READ),
    Route("GET /api/provider_models?provider=anthropic", EITHER_READ),
    Route("GET /api/runs", RUNS),
    Route("GET /api/runs/{run}", RUNS),
    Route("GET /api/runs/{run}/attachments/{attachment}", RUNS),
    Route("GET /api/runs/{run}/browser-access/audit", RUNS),
    Route("GET /api/input_requests", RUNS),
    Route("GET /api/sessions", RUNS),
    Route("GET /api/sessions/context/{conversation}/timeline", RUNS),
    Route("GET /api/sessions/run/{run}/timeline", RUNS),
    Route("GET /api/sessions/scenario_result/{result}/timeline", RUNS),
    Route(f"GET {RECORDING}/timeline", RUNS),
    Route("GET /api/interactions", RUNS),
    Route("GET /api/interactions/{conversation}", RUNS),
    Route("GET /api/playground/call?trace={trace}&span={model_span}", READ),
    Route("GET /api/tools", EITHER_READ),
    Route("GET /api/tool_roster", EITHER_READ),
    Route("GET /api/mcp_servers", EITHER_READ),
    Route("GET /api/mcp_servers/{server}", EITHER_READ),
    Route("POST /api/agents", EDIT, "edit_agents", {"json": {"agent": {"name": "New"}}}),
    Route("PATCH /api/agents/{agent}", EDIT, "edit_agents", {"json": {"agent": {"name": "Renamed"}}}),
    Route("POST /api/agents/{agent}/duplicate", EDIT, "edit_agents"),
    Route("POST /api/agents/{agent}/restore", EDIT, "edit_agents", {"json": {"version_id": "none"}}),
    Route("POST /api/templates/{template}/use", EDIT, "edit_agents"),
    Route("POST /api/agents/{agent}/memories", EDIT, "edit_agents", CONTENT),
    Route("PATCH /api/agents/{agent}/memories/{memory}", EDIT, "edit_agents", CONTENT),
    Route("DELETE /api/agents/{agent}/memories/{memory}", EDIT, "edit_agents"),
    Route("POST /api/agents/{agent}/execute", RUN, "run_agents", {"json": {"prompt": "Hello"}}),
    Route("POST /api/agents/{agent}/test", RUN, "run_agents", {"json": {"prompt": "Hello"}}),
    Route("POST /api/input_requests/{request}/check", RUN, "answer_input_request", {"json": {"answer": "Yes"}}),
    Route("POST /api/input_requests/{request}/answer", RUN, "answer_input_request", {"json": {"answer": "Yes"}}),
    Route("POST /api/input_requests/{request}/decline", RUN, "answer_input_request"),
    Route("POST /api/runs/{run}/browser-access", READ_AND_RUN, "take_over_browser", CONTROL),
    Route("DELETE /api/runs/{run}/browser-access/{grant}", READ_AND_RUN, "take_over_browser"),
    Route("POST /api/runs/{run}/cancel", RUN, "run_agents"),
    Route("POST /api/agents/{agent}/conversations", RUN, "run_agents", {"json": {}}),
    Route(
        "POST /api/interactions/{conversation}/messages", RUN, "run_agents", {"json": {"role": "user", "content": "Hi"}}
    ),
    Route("PATCH /api/interactions/{conversation}/messages/{message}", RUN, "run_agents", CONTENT),
    Route("DELETE /api/interactions/{conversation}/messages/{message}", RUN, "run_agents"),
    Route("POST /api/session_recordings", RUN, "run_agents", {"json": {"agent_context_id": "none"}}),
    Route(f"GET {RECORDING}", RUNS),
    Route(f"GET {RECORDING}/events", RUNS),
    Route(f"POST {RECORDING}/events", RUN, "run_agents", BATCH),
    Route(f"POST {RECORDING}/ingest_token", RUN, "manage_recordings"),
    Route(f"POST {RECORDING}/complete", RUN, "run_agents"),
    Route(f"DELETE {RECORDING}", RUN, "manage_recordings"),
    Route("DELETE /api/interactions/{conversation}", RUN, "run_agents"),
    Route("GET /api/dashboard_assistant", EITHER_READ),
    Route("POST /api/dashboard_assistant", RUN, "run_agents", QUESTION),
    Route("POST /api/playground/runs", RUN, "run_agents", COMPARISON),
    Route(
        "POST /api/provider_keys",
        FULL_KEY,
        "manage_credentials",
        {"json": {"provider": "openrouter", "credential": "made-up-key"}},
    ),
    Route("POST /api/provider_keys/test", FULL_KEY, "manage_credentials", {"json": {"provider": "anthropic"}}),
    Route("DELETE /api/provider_keys/{provider}", FULL_KEY, "manage_credentials"),
    Route("POST /api/mcp_servers", FULL_KEY, "manage_settings", {"json": {"key": "new", "url": "https://mcp.test/"}}),
    Route("PATCH /api/mcp_servers/{server}", FULL_KEY, "manage_settings", {"json": {"name": "Renamed"}}),
    Route("POST /api/mcp_servers/{server}/test", FULL_KEY, "manage_settings"),
    Route("POST /api/mcp_servers/{catalog}/launch", FULL_KEY, "manage_settings"),
    Route("DELETE /api/mcp_servers/{server}", FULL_KEY, "manage_settings"),
    Route("GET /api/traces/{trace}/scenario", READ_AND_EVALUATE),
    Route("POST /api/traces/{trace}/scenario", READ_AND_EVALUATE, "replace_scenarios"),
    Route("GET /api/messages/{message}/scenario", RUNS),
    Route("POST /api/messages/{message}/scenario", READ_AND_EVALUATE, "replace_scenarios"),
    Route("GET /api/agents/{agent}/target", EITHER_READ),
    Route("PUT /api/agents/{agent}/target", FULL_KEY, "manage_settings", {"json": {"url": "https://agent.test/"}}),
    Route("POST /api/evaluations/preview", "evals:write", "edit_evaluations", {"json": {"scenarios_text": "Hi"}}),
    Route("POST /api/agents/{agent}/target/test", "evals:write", "run_agents"),
    Route("DELETE /api/agents/{agent}/target", FULL_KEY, "manage_settings"),
    Route("GET /api/alerts", READ),
    Route("POST /api/alerts", FULL_KEY, "manage_settings", {"json": {"name": "New", "condition": COSTLY}}),
    Route("PATCH /api/alerts/{alert}", FULL_KEY, "manage_settings", {"json": {"paused": True}}),
    Route("DELETE /api/alerts/{alert}", FULL_KEY, "manage_settings"),
    Route("GET /api/alerts/channels", FULL_KEY),
    Route("POST /api/alerts/channels", FULL_KEY, "manage_settings", {"json": {"name": "New", "kind": "slack"}}),
    Route(f"PATCH {CHANNEL}", FULL_KEY, "manage_settings", {"json": {"paused": True}}),
    Route(f"POST {CHANNEL}/test", FULL_KEY, "manage_settings"),
    Route(f"POST {CHANNEL}/signing_secret", FULL_KEY, "manage_settings"),
    Route(f"DELETE {CHANNEL}", FULL_KEY, "manage_settings"),
    Route("GET /api/alerts/deliveries?channel_id={channel}", FULL_KEY),
    Route("GET /api/live_scoring/rules", READ_EVALS),
    Route(f"GET {LIVE_RULE}/scores", READ_EVALS),
    Route(
        "POST /api/live_scoring/rules", EVALS, "edit_evaluations", {"json": {"rule": {"agent_id": "-", "name": "N"}}}
    ),
    Route(f"PATCH {LIVE_RULE}", EVALS, "edit_evaluations", {"json": {"rule": {"paused": True}}}),
    Route(f"DELETE {LIVE_RULE}", EVALS, "edit_evaluations"),
    Route("GET /api/scenario_catalogs", READ_EVALS),
    *(Route(f"GET {CATALOG}{view}", READ_EVALS) for view in ("", "/export", "/sets/{scenario_set}")),
    *(Route(f"POST /api/scenario_catalogs{way}", EVALS, "replace_scenarios", NEW_CATALOG) for way in ("", "/preview")),
    Route(f"PATCH {CATALOG}", EVALS, "replace_scenarios", {"json": {"catalog": {"name": "Renamed"}}}),
    *(
        Route(f"POST {CATALOG}/{act}", EVALS, "replace_scenarios")
        for act in ("sync", *(f"sets/{{scenario_set}}/{act}" for act in ("materialize", "estimate", "run")))
    ),
    Route(f"DELETE {CATALOG}", EVALS, "replace_scenarios"),
    Route("GET /api/evaluations", READ_EVALS),
    Route(f"GET {SUITE_RUN}/progress", READ_EVALS),
    Route("GET /api/evaluation_reports/{evaluation_run}", READ_EVALS),
    Route("POST /api/evaluation_reports", f"{WRITE} or {EVALS}", send={"json": {}}),
    Route(f"GET {SUITE}", READ_EVALS),
    Route(f"GET {SUITE}/scenarios", READ_EVALS),
    *(
        Route(f"GET {SUITE_RUN}{view}", READ_EVALS)
        for view in ("", "/matrix", "/scenario?key=one", "/fix_prompt?item=0", "/compare?base=latest", "/report")
    ),
    Route("POST /api/evaluations", EVALS, "edit_evaluations", NEW_EVALUATION),
    Route(f"PATCH {SUITE}", EVALS, "edit_evaluations", {"json": {"evaluation": {"name": "Renamed"}}}),
    Route(f"PUT {SUITE_RUN}/results/{{result}}/overruling", EVALS, "edit_evaluations", {"json": {"passed": True}}),
    Route(f"PATCH {SUITE}/scenarios/{{scenario}}", EVALS, "replace_scenarios", {"json": {"scenario": {"notes": "N"}}}),
    Route(f"DELETE {SUITE}/scenarios/{{scenario}}", EVALS, "replace_scenarios"),
    Route(f"POST {SUITE}/scenarios", EVALS, "replace_scenarios", {"json": {"scenarios": ["Hello"]}}),
    Route(f"PUT {SUITE}/scenarios", EVALS, "replace_scenarios", {"json": {"scenarios": ["Hello"]}}),
    Route("POST /api/evaluations/estimate", EVALS, "edit_evaluations", NEW_EVALUATION),
    Route(f"POST {SUITE}/estimate", EVALS, "edit_evaluations"),
    Route(f"POST {SUITE}/run", EVALS, "edit_evaluations"),
    Route(f"POST {SUITE_RUN}/cancel", EVALS, "edit_evaluations"),
    Route(f"GET {SUITE_RUN}/fixes", RUNS),
    Route("GET /api/fixes/{code_session}", READ_EVALS, answers=404),
    Route(f"GET {SUITE}/repository", READ_EVALS),
    Route(f"PUT {SUITE}/repository", EVALS, "edit_evaluations", {"json": {"repository": "none"}}),
    Route("GET /api/projects", READ_EVALS),
    Route("GET /api/projects/capabilities", READ_EVALS),
    Route("GET /api/projects/preflight?repository=none", READ_EVALS),
    Route("GET /api/projects/discover_secrets?repository=none", READ_EVALS),
    Route(f"GET {PROJECT}/guide", READ_EVALS),
    Route(f"GET {PROJECT}/boot", RUNS),
    Route(f"GET {PROJECT}/boot_log?step=start", RUNS, answers=404),
    Route(f"PATCH {PROJECT}", EVALS, "edit_evaluations", {"json": {}}),
    Route(f"DELETE {SUITE}/repository", EVALS, "edit_evaluations"),
    Route(f"DELETE {SUITE}", EVALS, "edit_evaluations"),
    Route("DELETE /api/agents/{agent}", EDIT, "edit_agents"),
    *(Route(f"GET {path}", RUNS) for path in ("/api/sandboxes", SANDBOX, f"{SANDBOX}/boot")),
    Route(f"GET {SANDBOX}/boot_log?step=setup", RUNS, answers=404),
    Route(f"GET {SANDBOX}/mail?to=ada@example.com", RUNS),
    Route("POST /api/sandboxes", RUN, "run_commands", {"json": {"repository": "acme/none"}}),
    Route(f"POST {SANDBOX}/resume_boot", RUN, "run_commands"),
    Route(f"POST {SANDBOX}/restart", RUN, "run_commands"),
    Route(f"GET {SANDBOX}/pull_request", RUNS),
    Route(f"POST {SANDBOX}/pull_request", RUN, "publish_pull_request", {"json": {"open": True}}),
    Route(f"POST {SANDBOX}/pull_request/preview", RUN, "run_commands"),
    Route(f"GET {SANDBOX}/pull_request/patch", RUN, "run_commands", answers=403),
    Route(f"POST {SANDBOX}/pull_request/patch", RUN, "run_commands", {"json": {}}),
    *(Route(f"GET {path}", RUNS) for path in (f"{SANDBOX}/code_sessions", f"{SANDBOX}/claude_login")),
    Route(f"GET {CODE_SESSION}", RUN, "run_commands", answers=403),
    Route(f"POST {SANDBOX}/code_sessions", RUN, "run_commands", {"json": {"prompt": "Fix it"}}),
    Route(f"POST {CODE_SESSION}/cancel", RUN, "run_commands"),
    Route(f"POST {CODE_SESSION}/verify", RUN, "run_commands"),
    Route(f"POST {SANDBOX}/claude_login", RUN, "run_commands"),
    Route(f"POST {SANDBOX}/claude_login/code", RUN, "run_commands", {"json": {"claude_login_code": "made#up"}}),
    Route(f"DELETE {SANDBOX}/claude_login", RUN, "run_commands"),
    *(Route(f"GET {SANDBOX}/{path}", RUNS) for path in ("browser", "browser-access/audit")),
    *(Route(f"{method} {SANDBOX}/browser", RUN, "run_commands") for method in ("POST", "DELETE")),
    Route(f"POST {SANDBOX}/browser-access", READ_AND_RUN, "take_over_browser", CONTROL),
    Route(f"DELETE {SANDBOX}/browser-access/{{sandbox_grant}}", READ_AND_RUN, "take_over_browser"),
    Route(f"DELETE {SANDBOX}", RUN, "run_commands"),
    Route("POST /api/projects", EVALS, "edit_evaluations", {"json": {"repository": "none"}}),
    Route("GET /api/projects", READ_EVALS),
    Route("GET /api/projects/capabilities", READ_EVALS),
    Route("GET /api/projects/preflight?repository=none", READ_EVALS),
    Route("GET /api/projects/discover_secrets?repository=none", READ_EVALS),
    Route(f"GET {PROJECT}/guide", READ_EVALS),
    Route(f"GET {PROJECT}/boot", RUNS),
    Route(f"GET {PROJECT}/boot_log?step=start", RUNS, answers=404),
    Route(f"PATCH {PROJECT}", EVALS, "edit_evaluations", {"json": {}}),
    Route(f"GET {PROJECT}", READ_EVALS),
    Route("GET /api/explorations", READ_EVALS),
    Route("POST /api/explorations", EVALS, "edit_evaluations", {"json": {"candidates": [{"prompt": "Hi"}]}}),
    Route(f"GET {EXPLORATION}", READ_EVALS),
    *(
        Route(f"PATCH {EXPLORATION}/candidates{one}", EVALS, "edit_evaluations", {"json": {}} if one else CANDIDATES)
        for one in ("", "/{candidate}")
    ),
    Route(f"POST {EXPLORATION}/accept", EVALS, "replace_scenarios", CANDIDATES),
    *(Route(f"POST {EXPLORATION}/{act}", EVALS, "edit_evaluations") for act in ("stop", "verify")),
    Route(f"GET {PROJECT}/app_models", READ_EVALS, answers=409),
    Route(f"PUT {PROJECT}/schema_tools", EVALS, "edit_evaluations", {"json": {"schema_tools": []}}),
    Route(f"GET {PROJECT}/synced_agents", READ_EVALS, answers=409),
    Route(f"PATCH {PROJECT}/target", EDIT, "edit_agents", {"json": {"synced_agent": "absent"}}),
    Route(f"POST {PROJECT}/estimate", EVALS, "edit_evaluations"),
    Route(f"POST {PROJECT}/run_evaluation", EVALS, "edit_evaluations"),
    Route(f"POST {PROJECT}/evaluation", EVALS, "edit_evaluations"),
    Route(f"POST {PROJECT}/boot", RUN, "run_commands"),
    Route(f"GET {PROJECT}/install_pull_request", RUNS),
    Route(f"POST {PROJECT}/install_pull_request", RUN, "publish_pull_request", {"json": {"open": True}}),
    Route(f"POST {PROJECT}/install_pull_request/preview", RUN, "run_commands"),
    Route(f"GET {PROJECT}/install_pull_request/patch", RUN, "run_commands", answers=403),
    Route(f"POST {PROJECT}/install_pull_request/patch", RUN, "run_commands", {"json": {}}),
    Route("POST /api/projects/check_secrets", FULL_KEY, "manage_project_secrets", {"json": {"secrets": []}}),
    Route("POST /api/projects/read_dotenv", FULL_KEY, "manage_project_secrets", {"json": {"text": ""}}),
    Route(f"POST {PROJECT}/explorations", EVALS, "run_agents"),
    Route(f"GET {PROJECT}/sign_in", READ_EVALS),
    Route(f"PUT {PROJECT}/sign_in", FULL_KEY, "manage_project_secrets", {"json": {"login_url": "/", "login": "ada"}}),
    *(Route(f"POST {PROJECT}/sign_in/{act}", FULL_KEY, "manage_project_secrets") for act in ("check", "save_browser")),
    Route(f"DELETE {PROJECT}/sign_in", FULL_KEY, "manage_project_secrets"),
    Route(f"GET {PROJECT}/setup", READ_EVALS),
    Route(f"PATCH {PROJECT}/setup", FULL_KEY, "manage_project_secrets", {"json": {"auto": False}}),
    Route(f"POST {PROJECT}/setup", FULL_KEY, "manage_project_secrets"),
    Route(f"GET {PROJECT}/input_requests", RUNS),
    Route(f"GET {PROJECT}/secrets", READ_EVALS),
    Route(f"PUT {PROJECT}/secrets", FULL_KEY, "manage_project_secrets", {"json": {"secrets": []}}),
    Route(
        f"PUT {PROJECT}/secrets/{{unknown_name}}",
        FULL_KEY,
        "manage_project_secrets",
        {"json": {"value": "made-up-value"}},
    ),
    Route(f"DELETE {PROJECT}/secrets/{{unknown_name}}", FULL_KEY, "manage_project_secrets"),
    Route(f"DELETE {PROJECT}", EVALS, "edit_evaluations"),
]
# No key or sign-in counts here. A POST needs a browser grant, and the rest is public.
GATEWAY = [
    *(f"{method} /browser/{name}" for method in ("POST", "OPTIONS") for name in ("control", "frame")),
    *(f"GET /browser/{name}" for name in ("sdk.js", "sdk.d.ts", "assets/{name}", "view/{grant}")),
    "WEBSOCKET /browser/stream",
    # These come before a session. tests/access/members calls them.
    *(f"POST /api/session{rest}" for rest in ("", "/link", "/join", "/oidc")),
    "GET /api/session/oidc/callback",
]
# Reporting what happened is what an ingest key is for, so these are guarded by their scope alone.
# Each MCP tool names its own action, in tests/mcp/test_every_tool.py.
REPORTING = re.compile(
    r"POST (/api/public/otel)?/v1/.+|POST /api/traces(/{trace}/scores)?|POST /api/evaluation_reports|POST /mcp"
    r"|[A-Z]+ /api/(session|account(/.+)?)"  # One's own account takes no permission either.
)
MARK = "hushed"


def fill(http, model):
    """Gives the tenant one of everything, each with MARK in its text, and returns their ids."""
    image = base64.b64encode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100_000)).decode()
    parts = [
        {"type": "text", "text": MARK},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}},
    ]
    attributes = {"llm.model": MARK, "prompt.input.messages": json.dumps([{"role": "user", "content": parts}])}
    trace = secrets.token_hex(16)
    http.post("/api/traces", json=sample_trace(trace, agent=MARK, service=MARK, **attributes)).raise_for_status()
    http.post("/v1/traces", content=MARK, headers={"Content-Type": f"text/{MARK}"})
    detail = http.get(f"/api/traces/{trace}")
    score = http.post(f"/api/traces/{trace}/scores", json={"name": MARK, "value": 1})
    return fill_with_agents(http, model) | {
        "model_span": next(span for span in detail.json()["trace"]["spans"] if span["type"] == "llm")["span_id"],
        **stored_member(http),
        "unknown_signal": "profiles",
        "unknown_name": "PAYMENTS_KEY",
        "trace": trace,
        "span": detail.json()["trace"]["spans"][0]["span_id"],
        "file": re.search(r'/files/([^"]+)"', detail.text)[1],
        "score": score.json()["score"]["id"],
        "erasure": http.post("/api/data/erasures", json={"user": "nobody"}).json()["erasure"]["id"],
        "price": http.put("/api/prices", json={"model": MARK, "input": 1, "output": 2}).json()["price"]["id"],
        "key": http.post("/api/api_keys", json={"name": MARK}).json()["api_key"]["id"],
    }


def fill_with_agents(http, model):
    named = f"{MARK}1"
    http.post("/api/provider_keys", json={"provider": named, "base_url": f"{model.url}/v1"}).raise_for_status()
    http.post("/api/mcp_servers", json={"key": named, "url": f"{model.url}/mcp"}).raise_for_status()
    model.script = calling(("ask_user", {"question": MARK}))
    agent = new_agent(http, MARK, provider=named, instructions=MARK, tools=["ask"])
    form = {"data": {"prompt": MARK}, "files": {"attachments[]": (f"{MARK}.txt", MARK)}}
    run = http.post(f"/api/agents/{agent['id']}/test", **form).json()["run"]
    rule = http.post("/api/live_scoring/rules", json={"rule": {"agent_id": agent["id"], "name": MARK}}).json()["rule"]
    document = f"suite: {MARK}\nscenarios: [{MARK}]"
    (catalog,) = http.post("/api/scenario_catalogs", json={"document": document}).json()["catalogs"]
    channel = {"name": MARK, "kind": "webhook", "url": f"{model.url}/{MARK}", "notices": []}
    return fill_with_evaluations(http, agent) | {
        "channel": http.post("/api/alerts/channels", json=channel).json()["channel"]["id"],
        "alert": http.post("/api/alerts", json={"name": MARK, "condition": COSTLY}).json()["alert"]["id"],
        "live_rule": rule["id"],
        "installation": stored_installation(http),
        "sandbox": (sandbox := stored_sandbox(http)),
        "project": stored_project(http),
        **stored_exploration(http),
        "code_session": stored_code_session(http, sandbox),
        "sandbox_grant": stored_grant(http, sandbox_id=sandbox),
        "scenario_catalog": catalog["id"],
        "scenario_set": catalog["products"][0]["sets"][0]["id"],
        "template": "data-analyst",
        "catalog": "github",
        "provider": named,
        "server": named,
        "agent": agent["id"],
        "memory": http.post(f"/api/agents/{agent['id']}/memories", json={"content": MARK}).json()["memory"]["id"],
        "run": run["id"],
        "grant": stored_grant(http, run_id=run["id"]),
        "attachment": run["attachments"][0]["id"],
        "request": run["input_requests"][0]["id"],
        "conversation": run["context_id"],
        "recording": visit(http, run["context_id"]).rpartition("/")[2],
        "message": http.get(f"/api/runs/{run['id']}").json()["messages"][0]["id"],
    }


def fill_with_evaluations(http, agent):
    suite = new_suite(http, agent, f"{MARK} | key: one", MARK)
    id = suite.rpartition("/")[2]
    failed = Result(**result("one", status="failed", fault="low_quality", answer=MARK))
    # Written directly, since a run under way would change what the tenant holds.
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        terms, scenarios = Terms(candidates=[], criteria=[]), [Scenario(key="one", prompt=MARK)]
        run = new_run(session, find_evaluation(session, id), terms, scenarios, status="complete")
        session.add(stored := StoredResult(run_id=run.id, **result_columns(failed)))
    scenario = http.get(f"{suite}/scenarios").json()["scenarios"][0]
    return {"evaluation": id, "scenario": scenario["id"], "evaluation_run": run.id, "result": stored.id}


def _platform(http):
    return http.console.platform if hasattr(http, "console") else http.platform


def stored_member(http):
    """Written directly, since a host's console has no members of its own."""
    member = StoredMember(email=f"{MARK}-{secrets.token_hex(6)}@example.com", name=MARK, role="member")
    invited = {"email": f"{MARK}@example.com", "role": "member", "expires_at": now() + timedelta(days=1)}
    invitation = MemberLink(purpose="invitation", digest=secrets.token_hex(), **invited)
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add_all([member, invitation])
    return {"member": member.id, "invitation": invitation.id}


def stored_installation(http):
    """Written directly, since these consoles have no GitHub App, and so never call GitHub."""
    fields = {"account_login": MARK, "account_type": "User", "html_url": "", "permissions": {}}
    installation = Installation(host="github.com", github_id=secrets.randbits(48), **fields)
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add(installation)
    return installation.id


def stored_grant(http, **subject):
    """Written directly, since issuing one would take a browser."""
    fields = {"allowed_tools": ["click"], "allowed_origins": [], "max_fps": 15, "expires_at": now()}
    grant = Grant(session_id="none", digest=secrets.token_hex(), **subject, **fields)
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add(grant)
    return grant.id


def stored_code_session(http, sandbox_id):
    fields = {"runner": "codex", "credential_mode": "api_key", "status": "failed", "finished_at": now()}
    code_session = CodeSession(sandbox_id=sandbox_id, prompt=MARK, **fields)
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add(code_session)
    return code_session.id


def stored_project(http):
    project = Project(name=MARK, repository=f"acme/{MARK}", source="oauth", console_url="")
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add(project)
    return project.id


def stored_sandbox(http):
    """Written directly, since booting one would reach the machine."""
    fields = {"backend": "local", "source": "oauth", "is_private": True, "console_url": "", "expires_at": now()}
    sandbox = Sandbox(repository=f"acme/{MARK}", status="expired", is_released=True, **fields)
    with _platform(http).database.write(getattr(http, "tenant_id", DEFAULT_TENANT)) as session:
        session.add(sandbox)
    return sandbox.id


def stored_exploration(http):
    given = {"project_id": stored_project(http), "candidates": [{"prompt": MARK}]}
    made = http.post("/api/explorations", json=given).raise_for_status().json()
    return {"exploration": made["exploration"]["id"], "candidate": 1}
