"""The flags of `pilothouse evals run`. The work is imported as it starts, so that `--help` stays quick."""

import gc
from math import inf
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.options import OwnApp, Profile, Url


def parse_rate(text: str) -> float:
    try:
        rate = float(f"{text.strip()[:-1]}e-2") if text.strip().endswith("%") else float(text)
    except ValueError:
        rate = -1
    if not 0 <= rate <= 1:
        raise BadParameter("write a rate from 0 to 1, such as 0.8, or a percentage, such as 80%")
    return rate


def _positive(number: float | None) -> float | None:
    if number is not None and not 0 < number < inf:
        raise BadParameter("it must be more than 0")
    return number


def _not_blank(text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise BadParameter("it is blank")
    return text


def _names(*flags: str, help: str) -> Any:
    return Option(*flags, metavar="A,B", help=help, show_default=False)


def _file(flag: str, help: str) -> Any:
    return Option(flag, metavar="FILE", dir_okay=False, help=help)


def _amount(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, callback=_positive, help=help)


Models = Annotated[list[str] | None, _names(help="Default: the agent's own.")]
Keys = Annotated[list[str] | None, _names(help="Only these scenarios.")]
Trials = Annotated[int | None, Option(min=1, max=50, help="Replays of each scenario on each model.")]
LiveTools = Annotated[list[str] | None, _names(help="Tools with side effects that may really run.")]
StubTools = Annotated[list[str] | None, _names(help='Tools that answer {"ok": true}, and do not run.')]
MaxCost = Annotated[float | None, _amount("DOLLARS", "Stop, and fail, once this is spent.")]
Sandbox = Annotated[
    str | None,
    Option(metavar="ID", callback=_not_blank, help="Run against this sandbox."),
]
Timeout = Annotated[float, _amount("SECONDS", "Stop, and fail, after this long.")]
Interval = Annotated[float, _amount("SECONDS", "The longest wait between two looks at a console's run.")]
RunId = Annotated[str | None, Option(help="The id to publish it under. Default: one made from its content.")]
Source = Annotated[str | None, Option(help="The service that its agent belongs to. Default: ci.")]


def run(
    suite: Annotated[str, Argument(help="A suite's file, or a stored evaluation's name or id.")],
    agent: Annotated[
        str | None, Option(metavar="SLUG", help="The console's agent. With --target, the name to publish under.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="MODULE:FUNCTION", help="Call this with each prompt. It needs no console.")
    ] = None,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
    models: Models = None,
    trials: Trials = None,
    keys: Keys = None,
    group: Annotated[str | None, Option(help="Only this group's scenarios.")] = None,
    skip_production_only: Annotated[
        bool, Option("--skip-production-only", help="Leave out a file's production_only scenarios.")
    ] = False,
    judge: Annotated[str | None, Option(metavar="MODEL", help="Default: the suite's judge, if it has one.")] = None,
    live_tools: LiveTools = None,
    stub_tools: StubTools = None,
    sandbox: Sandbox = None,
    min_pass_rate: Annotated[
        float | None,
        Option(parser=parse_rate, metavar="RATE", help="For each model: 0.8 or 80%. Default: the suite's, or 1."),
    ] = None,
    min_scenario_pass_rate: Annotated[
        float | None,
        Option(parser=parse_rate, metavar="RATE", help="For each scenario, across its trials. Default: off."),
    ] = None,
    baseline: Annotated[Path | None, _file("--baseline", "An earlier --json file. Being clearly worse fails.")] = None,
    json: Annotated[Path | None, _file("--json", "Write the whole report here.")] = None,
    junit: Annotated[Path | None, _file("--junit", "Write a case for each scenario and model here.")] = None,
    html: Annotated[Path | None, _file("--html", "Write a page that needs no other file here.")] = None,
    markdown: Annotated[Path | None, _file("--markdown", "Write a summary for a pull request here.")] = None,
    publish: Annotated[bool, Option("--publish", help="Send a target's report to the console.")] = False,
    run_id: RunId = None,
    source: Source = None,
    concurrency: Annotated[int | None, Option(min=1, max=500, help="Replays at once for each provider.")] = None,
    max_cost: MaxCost = None,
    timeout: Timeout = 1800,
    replay_timeout: Annotated[float | None, _amount("SECONDS", "For each replay of a target. Default: 300.")] = None,
    interval: Interval = 5,
    wait: Annotated[bool, Option("--wait", hidden=True)] = True,
) -> None:
    """Run a suite, and exit with 4 unless it passes."""
    if target and stub_tools:
        raise BadCommand("A target runs its own tools, so --stub-tools cannot stop them. Use --agent.")
    if target and sandbox:
        raise BadCommand("A target runs here, so it cannot run against a sandbox. Use --agent.")
    if replay_timeout and not target:
        raise BadCommand("--replay-timeout is for a --target. In a console, the agent's own time limit holds.")
    plan = Plan(
        models=split_names(models, "--models") or [],
        trials=trials,
        keys=split_names(keys, "--keys") or [],
        group=group,
        judge=judge,
        live_tools=split_names(live_tools),
        stubbed_tools=split_names(stub_tools),
        concurrency=concurrency,
        sandbox_id=sandbox,
        max_cost=max_cost,
        timeout=timeout,
        replay_timeout=replay_timeout,
        interval=interval,
    )
    gc.disable()  # Until the replays start: imports make little garbage, and looking for it is a tenth of their time.
    from pilothouse.cli.evals.gating import Gate

    Gate(
        plan=plan,
        agent=agent,
        target=target,
        url=url,
        app=app,
        profile=profile,
        include_production_only=not skip_production_only,
        min_pass_rate=min_pass_rate,
        min_scenario_pass_rate=min_scenario_pass_rate,
        baseline=baseline,
        files={"json": json, "junit": junit, "html": html, "markdown": markdown},
        publish=publish,
        run_id=run_id,
        source=source,
    ).run(suite)


def split_names(given: list[str] | None, needing_one: str | None = None) -> list[str] | None:
    """A flag may be repeated, or hold several names."""
    if not given:
        return None
    names = list(dict.fromkeys(filter(None, (name.strip() for each in given for name in each.split(",")))))
    if needing_one and not names:
        raise BadCommand(f"{needing_one} names nothing.")
    return names
