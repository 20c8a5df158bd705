"""`--target`: the replays happen here."""

from datetime import UTC, datetime

from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.progress import progress_bar
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.opening import import_named, resume_collecting
from pilothouse.core.errors import Misconfigured
from pilothouse.evaluations.standalone import CONCURRENCY, REPLAY_TIMEOUT, evaluate, masked
from pilothouse.scoring.gate import STOPPED, stopped
from pilothouse.scoring.report import Report
from pilothouse.scoring.results import Result
from pilothouse.scoring.scenarios import Suite
from pilothouse.scoring.summary import build_report

ADVICE = "Write --target as MODULE:FUNCTION, such as myapp.agent:answer."


def replays_in(suite: Suite, plan: Plan) -> int:
    return len(suite.scenarios) * (len(plan.models) or 1) * (plan.trials or 1)


def replay(target: str, suite: Suite, plan: Plan) -> Report:
    try:
        function = import_named(target, "", ADVICE)
    except Misconfigured as error:
        raise BadCommand(error.message) from None
    if not callable(function):
        raise BadCommand(f"{target} names no function. {ADVICE}")
    resume_collecting()
    began, expected = datetime.now(UTC), replays_in(suite, plan)
    landed: list[Result] = []
    with progress_bar(suite.name, expected) as advance:

        def land(result: Result) -> None:
            landed.append(result)
            advance(1)

        try:
            report: Report = evaluate(
                function,
                suite,
                models=plan.models,
                trials=plan.trials or 1,
                judge=plan.judge,
                concurrency=plan.concurrency or CONCURRENCY,
                replay_timeout=plan.replay_timeout or REPLAY_TIMEOUT,
                timeout=plan.timeout,
                max_cost=plan.max_cost,
                on_result=land,
            )
        except KeyboardInterrupt:
            metadata = {"suite": suite.name, STOPPED: stopped("was cancelled", len(landed), expected)}
            report = masked(build_report(landed, scenarios=suite.scenarios, metadata=metadata))
    report.metadata["started_at"] = began.isoformat()
    return report
