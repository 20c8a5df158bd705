"""`--agent`: a console makes the replays, and the command follows them."""

import sys
import time
from collections.abc import Callable, Collection
from typing import Any

from pilothouse.cli.client import Client, patiently
from pilothouse.cli.evals.finding import agent_id_of, evaluations_named
from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.progress import progress_bar
from pilothouse.cli.opening import resume_collecting
from pilothouse.cli.terminal import visible
from pilothouse.scoring.gate import STOPPED, stopped
from pilothouse.scoring.report import Report
from pilothouse.scoring.scenarios import Scenario, Suite

UNFINISHED = ("pending", "running")
SHORTEST_WAIT = 0.05
# A run outlives a restart of its console, and these span about a minute.
ATTEMPTS = 8


def suite_of(client: Client, evaluation: Any, keys: Collection[str] = ()) -> Suite:
    """Its enabled scenarios, or else those with these keys."""
    rows = client.get(f"/api/evaluations/{evaluation['id']}/scenarios")["scenarios"]
    settings = {name: evaluation.get(name) for name in ("name", "criteria", "judge_kind", "judge_model", "threshold")}
    wanted = [row for row in rows if (row["key"] in keys if keys else row["enabled"])]
    return Suite(scenarios=[Scenario.model_validate(row) for row in wanted], **settings)


def store(client: Client, suite: Suite, agent: str, plan: Plan) -> str:
    """Makes the agent's evaluation of the suite's name say what the file says, and gives its id."""
    agent_id, judge = agent_id_of(client, agent), plan.judge
    settings: dict[str, Any] = {
        "judge_kind": "llm" if judge and suite.judge_kind == "rules" else suite.judge_kind,
        "judge_model": judge or suite.judge_model,
        "threshold": suite.threshold,
    }
    if suite.criteria or suite.judge_kind != "judge_defined":  # Or those that the judge wrote would be lost.
        settings["criteria"] = [criterion.model_dump(mode="json") for criterion in suite.criteria or []]
    documents = [scenario.model_dump(mode="json", exclude_defaults=True) for scenario in suite.scenarios]
    scenarios = {"scenarios": documents, "include_production_only": True}
    if not (known := evaluations_named(client, suite.name, agent_id)):
        new = {"agent_id": agent_id, "name": suite.name, "run": False, **settings, **scenarios}
        return str(client.post("/api/evaluations", {"evaluation": new})["evaluation"]["id"])
    path = f"/api/evaluations/{known[0]['id']}"
    if plan.group is None:
        # One that a person saved from a trace is not in the file, and must not be lost for that.
        client.put(f"{path}/scenarios", scenarios | {"on_removed": "disable"})
    else:
        client.post(f"{path}/scenarios", scenarios)
    client.patch(path, {"evaluation": settings})
    return str(known[0]["id"])


def selection_of(plan: Plan) -> dict[str, Any]:
    chosen = ("models", "trials", "live_tools", "stubbed_tools", "max_cost", "concurrency", "sandbox_id")
    return {name: getattr(plan, name) for name in chosen}


def replay(client: Client, evaluation_id: str, suite: Suite, plan: Plan) -> Report:
    keys = [scenario.key for scenario in suite.scenarios if plan.keys or plan.group]
    resume_collecting()
    run = client.post(f"/api/evaluations/{evaluation_id}/run", selection_of(plan) | {"keys": keys})["run"]
    return report_of(client, run, suite, plan)


def report_of(client: Client, run: Any, suite: Suite, plan: Plan) -> Report:
    """Follows a run that has started, to its end."""
    evaluation_id, keys = run["evaluation_id"], [scenario.key for scenario in suite.scenarios]
    path = f"/api/evaluations/{evaluation_id}/runs/{run['id']}"
    try:
        if not client.is_in_process:
            print(
                visible(f"Run {run['number']}: {client.url}/evaluations/{evaluation_id}?run={run['id']}"),
                file=sys.stderr,
            )
        with progress_bar(suite.name, run["expected_results"]) as advance:
            run = _follow(client, path, run, plan, advance)
        cause = f"reached its time limit of {plan.timeout:g} seconds"
    except KeyboardInterrupt:
        cause = "was cancelled"
    if run["status"] in UNFINISHED:
        run = client.post(f"{path}/cancel")["run"]
    else:
        cause = "was cancelled" if run["status"] == "cancelled" else "stopped"
    report = Report.model_validate(patiently(lambda: client.get(f"{path}/report", format="json"), attempts=ATTEMPTS))
    if run["status"] != "complete":
        why = stopped(cause, len(report.results), run["expected_results"])
        report.metadata[STOPPED] = f"{why} {run['error_message'] or ''}".strip()
    elif skipped := set(keys) - {result.scenario_key for result in report.results}:
        report.metadata[STOPPED] = (
            f"The console left out {len(skipped)} of the scenarios, such as {min(skipped)}. "
            "They are disabled there, or another run has changed the suite."
        )
    return report


def _follow(client: Client, path: str, run: Any, plan: Plan, advance: Callable[[int], None]) -> Any:
    """Waits a twentieth of the time so far, and less as the end nears, so that a short run is not kept waiting."""
    began, landed = time.monotonic(), 0
    while run["status"] in UNFINISHED and (waited := time.monotonic() - began) < plan.timeout:
        to_go = waited * (run["expected_results"] - landed) / landed if landed else waited
        wait = max(SHORTEST_WAIT, waited / 100, min(waited / 20, to_go / 2))
        time.sleep(min(wait, plan.interval, plan.timeout - waited))
        run = patiently(lambda: client.get(f"{path}/progress"), attempts=ATTEMPTS)["run"]
        advance(run["landed_results"] - landed)
        landed = run["landed_results"]
    return run
