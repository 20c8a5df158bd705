"""`--target`: the replays happen here."""

import os
from datetime import UTC, datetime

from pilothouse.access.environment import credentials_in
from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.progress import progress_bar
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.opening import import_named, resume_collecting
from pilothouse.core.errors import Misconfigured
from pilothouse.scoring.evaluate import CONCURRENCY, REPLAY_TIMEOUT, evaluate
from pilothouse.scoring.report import Report
from pilothouse.scoring.scenarios import Suite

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
    began = datetime.now(UTC)
    with progress_bar(suite.name, replays_in(suite, plan)) as advance:
        report = evaluate(
            function,
            suite,
            models=plan.models,
            trials=plan.trials or 1,
            judge=plan.judge,
            concurrency=plan.concurrency or CONCURRENCY,
            replay_timeout=plan.replay_timeout or REPLAY_TIMEOUT,
            timeout=plan.timeout,
            max_cost=plan.max_cost,
            on_result=lambda _: advance(1),
        )
    report.metadata["started_at"] = began.isoformat()
    return _masked(report)


def _masked(report: Report) -> Report:
    """A provider's error may quote a key, and CI keeps logs and reports where many can read them."""
    scrubber = Scrubber(credentials_in(os.environ))
    if not scrubber.suspects(report.model_dump_json(exclude_none=True).encode()):
        return report
    return Report.model_validate(scrubbed(report.model_dump(mode="json"), scrubber))
