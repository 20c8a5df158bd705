"""Requests that do a route's real work, where the tests' own only reaches its check of permissions."""

from collections.abc import Callable
from typing import Any

from benchmarks.everything.doors import props
from benchmarks.everything.filling.evaluations import catalog_document, scenarios
from benchmarks.everything.filling.traces import USER, batch
from benchmarks.everything.stage import REPOSITORY, Stage
from tests.app.routes import CATALOG, EXPLORATION, INSTALLATION, PROJECT, RECORDING, SANDBOX, SUITE, SUITE_RUN
from tests.support import recordings
from tests.support.members import PASSWORD
from tests.support.sample_trace import sample_trace

Recipe = Callable[[Stage], dict[str, Any]]


def at(url: str) -> Recipe:
    return lambda stage: {"url": url}


def body(**fields: Any) -> Recipe:
    """A field may be a function of the stage, and text may name ids."""

    def filled(stage: Stage, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: filled(stage, each) for name, each in value.items()}
        return value(stage) if callable(value) else value.format(**stage.ids) if isinstance(value, str) else value

    return lambda stage: {"json": filled(stage, fields)}


def _twenty(stage: Stage) -> list[dict[str, Any]]:
    return scenarios(stage.writer, 20)


def _catalog(stage: Stage) -> str:
    return catalog_document(stage.writer, stage.writer.key(), stage.ids["agent_slug"], 3, 20)


def _settling(act: str) -> Recipe:
    return lambda stage: {"url": f"/api/input_requests/{props.question(stage)}/{act}"}


_NEW_SUITE = body(evaluation={"agent_id": "{agent}", "name": "New", "run": False, "scenarios": _twenty})
_OTLP: Recipe = lambda stage: {"json": batch(props.traces(stage))}  # noqa: E731

REQUESTS: dict[str, Recipe] = {
    "POST /v1/traces": _OTLP,
    "POST /api/public/otel/v1/traces": _OTLP,
    "POST /api/traces": lambda stage: {"json": sample_trace()},
    "DELETE /api/traces/{trace}": at("/api/traces/{long_trace}"),
    "POST /api/traces/{trace}/scenario": body(evaluation_id="{evaluation}"),
    "POST /api/messages/{message}/scenario": body(evaluation_id="{evaluation}"),
    "POST /api/data/erasures": body(user="user-1"),
    "POST /api/data/erasures/preview": body(user=USER),
    "PUT /api/account/password": body(password=PASSWORD.upper(), current_password=PASSWORD, keep_keys=True),
    "DELETE /api/account/sessions/{member}": lambda stage: {"url": f"/api/account/sessions/{props.sign_in(stage)}"},
    "POST /api/session": props.signing_in,
    "POST /api/session/link": props.invited,
    "POST /api/session/join": lambda stage: props.invited(stage, password=PASSWORD),
    "PATCH /api/github_connection": body(repositories=[REPOSITORY]),
    f"PATCH {INSTALLATION}": body(repositories=[REPOSITORY]),
    "POST /api/provider_keys": body(provider="another", base_url=lambda stage: f"{stage.model.url}/v1"),
    "POST /api/mcp_servers": body(key="new", url=lambda stage: stage.receiver.url),
    "POST /api/agents/{agent}/restore": body(version_id="{version}"),
    **{f"POST /api/input_requests/{{request}}/{act}": _settling(act) for act in ("answer", "decline")},
    "PATCH /api/interactions/{conversation}/messages/{message}": props.own_message,
    "DELETE /api/interactions/{conversation}/messages/{message}": props.own_message,
    "POST /api/session_recordings": body(agent_context_id="{conversation}"),
    f"POST {RECORDING}/events": lambda stage: {"json": recordings.batch(*[recordings.event({"type": 3})] * 50)},
    "PUT /api/agents/{agent}/target": lambda stage: {"url": props.TARGET, "json": {"url": stage.receiver.url}},
    "POST /api/agents/{agent}/target/test": at(f"{props.TARGET}/test"),
    "DELETE /api/agents/{agent}/target": at(props.TARGET),
    "POST /api/alerts/channels": body(name="New", kind="webhook", url=lambda stage: stage.receiver.url, notices=[]),
    "POST /api/alerts/channels/{channel}/test": props.unpaused_channel,
    "POST /api/live_scoring/rules": body(rule={"agent_id": "{observed_agent}", "name": "New"}),
    "POST /api/scenario_catalogs": body(document=_catalog),
    "POST /api/scenario_catalogs/preview": body(document=_catalog),
    f"POST {CATALOG}/sets/{{scenario_set}}/run": body(keys=["s1"]),
    "POST /api/evaluation_reports": lambda stage: {"json": props.report(stage)},
    "POST /api/evaluations": _NEW_SUITE,
    "POST /api/evaluations/estimate": _NEW_SUITE,
    f"POST {SUITE}/run": body(keys=["s1"]),
    f"POST {SUITE}/scenarios": body(scenarios=["Hello"]),
    f"PUT {SUITE}/scenarios": props.scenarios_with_one_changed,
    f"POST {SUITE_RUN}/cancel": props.run_under_way,
    f"PUT {SUITE}/repository": body(repository=REPOSITORY),
    "GET /api/projects/preflight?repository=none": at(f"/api/projects/preflight?repository={REPOSITORY}"),
    "GET /api/projects/discover_secrets?repository=none": at(f"/api/projects/discover_secrets?repository={REPOSITORY}"),
    "POST /api/projects": body(repository=REPOSITORY),
    "POST /api/explorations": body(project_id="{project}", candidates=[{"prompt": "Hi"}]),
    f"POST {PROJECT}/boot": lambda stage: {"url": f"{props.new_project(stage)}/boot", "json": {"confirm": True}},
    f"PUT {PROJECT}/sign_in": body(login_url="/", login="ada", password=PASSWORD),
    f"POST {EXPLORATION}/accept": body(candidate_ids=[2]),
    f"GET {SUITE_RUN}/scenario?key=one": at(f"{SUITE_RUN}/scenario?key=s0"),
    "GET /browser/sdk.js": at("/browser/sdk.js"),
    "GET /browser/sdk.d.ts": at("/browser/sdk.d.ts"),
    "POST /api/sandboxes": body(repository=REPOSITORY),
    f"GET {SANDBOX}/boot_log?step=setup": at(f"{SANDBOX}/boot_log?step=start"),
    f"GET {SANDBOX}/pull_request/patch": props.changed_checkout,
    f"POST {SANDBOX}/pull_request": lambda stage: {"json": props.publication(stage)},
    f"POST {SANDBOX}/pull_request/patch": lambda stage: {"json": {"files": props.publication(stage)["files"]}},
}

# By route, more addresses to read: the filters that pages offer, and the records that have the most behind them.
VARIANTS = {
    "/api/traces": {
        "a common word": "/api/traces?q={word}",
        "failed": "/api/traces?status=error",
        "a user": f"/api/traces?user={USER}",
    },
    "/api/traces/{}": {"long": "/api/traces/{long_trace}"},
    "/api/traces/{}/spans/{}": {"long": "/api/traces/{long_trace}/spans/{long_trace_span}"},
    "/api/traces/{}/scenario": {"long": "/api/traces/{long_trace}/scenario"},
    "/console/traces/{}": {"long": "/console/traces/{long_trace}"},
    "/api/metrics": {"30 days": "/api/metrics?hours=720"},
    **{
        f"/api/agents/{{}}{view}": {"observed": f"/api/agents/{{observed_agent}}{view}"}
        for view in ("", "/versions", "/analytics", "/tool_roster", "/recorded_models", "/runs")
    },
    "/api/runs": {"failed": "/api/runs?status=failed", "an agent": "/api/runs?agent_id={agent}"},
    "/api/runs/{}": {"late in a conversation": "/api/runs/{last_run}"},
    "/api/input_requests": {"an agent": "/api/input_requests?agent_id={agent}"},
    "/api/interactions": {"an agent": "/api/interactions?agent_id={observed_agent}"},
    "/api/interactions/{}": {"reported": "/api/interactions/{thread}"},
    "/api/sessions": {"failed": "/api/sessions?outcome=failed", "an agent": "/api/sessions?agent_id={agent}"},
    "/api/sessions/{}/{}/timeline": {"reported": "/api/sessions/context/{thread}/timeline"},
    "/api/audit_log": {"refused": "/api/audit_log?outcome=refused"},
    "/api/alerts/deliveries": {"all channels": "/api/alerts/deliveries"},
    "/api/sandboxes": {"ready": "/api/sandboxes?status=ready"},
    "/api/explorations": {"a project": "/api/explorations?project_id={project}"},
}
