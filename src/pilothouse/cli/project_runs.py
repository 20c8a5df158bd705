"""`pilothouse projects run` and `target`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from pilothouse.cli.client import Client, connect
from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.run import (
    Interval,
    Keys,
    LiveTools,
    MaxCost,
    Models,
    StubTools,
    Timeout,
    Trials,
    parse_rate,
    split_names,
)
from pilothouse.cli.exits import BadCommand, ExitCode, treat_sigterm_as_ctrl_c
from pilothouse.cli.options import AsJson, Profile, Url, Yes
from pilothouse.cli.project_finding import ProjectName, confirming_boot, find_project
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import print_json, visible, write_document

if TYPE_CHECKING:
    from pilothouse.scoring.report import Report
    from pilothouse.scoring.scenarios import Suite

Browser = Annotated[
    bool | None, Option("--browser/--no-browser", show_default=False, help="Default: a project's replays get one.")
]


def run(
    project: ProjectName,
    models: Models = None,
    keys: Keys = None,
    trials: Trials = None,
    live_tools: LiveTools = None,
    stub_tools: StubTools = None,
    max_cost: MaxCost = None,
    browser: Browser = None,
    yes: Yes = False,
    wait: Annotated[bool, Option(help="Follow the run, and exit with 4 unless it passes.")] = True,
    min_pass_rate: Annotated[
        float | None, Option(parser=parse_rate, metavar="RATE", help="0.8 or 80%. Default: 1.")
    ] = None,
    timeout: Timeout = 3600,
    interval: Interval = 5,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Run the project's evaluation against its sandbox, which is booted if it must be."""
    from pilothouse.cli.evals.on_console import report_of, selection_of, suite_of

    if min_pass_rate is not None and not wait:
        raise BadCommand("--min-pass-rate needs the run's results, so leave out --no-wait.")
    treat_sigterm_as_ctrl_c()
    plan = Plan(
        models=split_names(models, "--models") or [],
        trials=trials,
        keys=split_names(keys, "--keys") or [],
        live_tools=split_names(live_tools),
        stubbed_tools=split_names(stub_tools),
        max_cost=max_cost,
        timeout=timeout,
        interval=interval,
    )
    with connect(url, None, profile) as client:
        path = f"/api/projects/{find_project(client, project)['id']}/run_evaluation"
        started = confirming_boot(client, path, selection_of(plan) | {"keys": plan.keys, "browser": browser}, yes=yes)
        if not wait:
            return print_started(client, started, as_json)
        run = started["run"]
        suite = suite_of(client, client.get(f"/api/evaluations/{run['evaluation_id']}")["evaluation"], plan.keys)
        report = report_of(client, run, suite, plan)
    return conclude(report, suite, min_pass_rate, as_json)


def print_started(client: Client, started: Any, as_json: bool, of: str = "") -> None:
    run = started["run"]
    said = f"Started run {run['number']}{of}: {client.url}/evaluations/{run['evaluation_id']}?run={run['id']}"
    return print_json(started) if as_json else print(visible(said))


def conclude(report: "Report", suite: "Suite", min_pass_rate: float | None, as_json: bool) -> None:
    """Prints a run that has ended, and fails the command unless it passed."""
    from pilothouse.cli.evals.showing import show
    from pilothouse.scoring.gate import decide

    decision = decide(report, suite, min_pass_rate=min_pass_rate)
    if as_json:
        write_document(report.to_json(), None)
    else:
        show(report, suite, decision)
    if decision.shortfalls:
        raise Exit(ExitCode.GATE_FAILED)


def target(
    project: ProjectName,
    slug: Annotated[str | None, Argument(help="One of the checkout's agents. Leave it out to list them.")] = None,
    app_assistant: Annotated[bool, Option("--app-assistant", help="Evaluate the App assistant.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """List the checkout's agents, or choose whom the project evaluates."""
    if slug and app_assistant:
        raise BadCommand("Give a slug or --app-assistant, and not both.")
    with connect(url, None, profile) as client:
        found = find_project(client, project)
        path, is_choice = f"/api/projects/{found['id']}", slug or app_assistant
        reply = (
            client.patch(f"{path}/target", {"synced_agent": slug}) if is_choice else client.get(f"{path}/synced_agents")
        )
    if as_json:
        return print_json(reply)
    if is_choice:
        return print(visible(f"{found['name']} evaluates {slug or 'the App assistant'}."))
    rows = [
        [each["slug"], "yes" if each["slug"] == found["synced_agent"] else "", each["description"]]
        for each in reply["synced_agents"]
    ]
    return print_table(["Slug", "Evaluated", "Description"], rows)
