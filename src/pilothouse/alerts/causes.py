"""The jobs that turn a waiting request, or an evaluation's run that has ended, into notices."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.outbox import post, subscribers
from pilothouse.alerts.records import locked_alerts
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.summaries import passes_in
from pilothouse.evaluations.views import runs_before
from pilothouse.runs.models import InputRequest, Run
from pilothouse.scoring.comparison import compare
from pilothouse.scoring.formats.display import passes
from pilothouse.scoring.text import clipped, counted, listed, one_line

LONGEST_QUOTE, LONGEST_NAME, MOST_KEYS = 400, 100, 20
# What the agent does, and what the link says.
_ASKS = {
    "confirm": ("asks for approval: {tool}", "Approve or decline"),
    "text": ("has a question", "Answer it"),
    "choice": ("asks you to choose", "Choose"),
    "secret": ("needs a secret", "Enter it"),
    "checkpoint": ("needs you in its browser", "Open its browser"),
}


def tell_of_requests(platform: Platform, tenant_id: str, run_id: str) -> None:
    waiting = (
        select(InputRequest, Agent)
        .join(Run, Run.id == InputRequest.run_id)
        .join(Agent, Agent.id == Run.agent_id)
        .where(InputRequest.run_id == run_id, InputRequest.status == "pending")
    )
    with platform.database.read(tenant_id) as session:
        notices = [_request_notice(request, agent) for request, agent in session.execute(waiting)]
    with locked_alerts(platform, tenant_id) as session:
        post(platform, session, subscribers(session, "input_request.waiting"), notices)


def tell_of_evaluation(evaluations: Evaluations, tenant_id: str, run_id: str) -> None:
    """A channel that wants both notices gets only the regression."""
    platform = evaluations.platform
    with platform.database.read(tenant_id) as session:
        if (run := session.get(EvaluationRun, run_id)) is None:
            return
        finished, regressed = _evaluation_notices(evaluations, session, run)
    with locked_alerts(platform, tenant_id) as session:
        told = subscribers(session, "evaluation.regressed") if regressed else set()
        post(platform, session, told, [regressed] if regressed else [])
        post(platform, session, subscribers(session, "evaluation.finished") - told, [finished])


def _request_notice(request: InputRequest, agent: Agent) -> Notice:
    asks, action = _ASKS[request.kind]
    return Notice(
        id=f"input_request:{request.id}",
        type="input_request.waiting",
        at=request.created_at,
        title=f"{one_line(agent.name, LONGEST_NAME)} {asks.format(tool=one_line(request.tool_name, LONGEST_NAME))}",
        text=clipped(request.prompt, LONGEST_QUOTE),
        path=f"/runs/{request.run_id}",
        action=action,
        facts={
            "input_request_id": request.id,
            "run_id": request.run_id,
            "kind": request.kind,
            "agent": agent.slug,
            "tool_name": request.tool_name,
            "expires_at": request.expires_at,
        },
    )


def _evaluation_notices(evaluations: Evaluations, session: Session, run: EvaluationRun) -> tuple[Notice, Notice | None]:
    evaluation = session.get_one(Evaluation, run.evaluation_id)
    agent, figures = session.get_one(Agent, evaluation.agent_id), evaluations.figures.of(session, run, exact=True)
    models = passes_in(figures.report)
    passed, total = sum(each.passed for each in models.values()), sum(each.total for each in models.values())
    name, page = one_line(evaluation.name, LONGEST_NAME), f"/evaluations/{evaluation.id}"
    text = f"Run #{run.number} of {one_line(agent.name, LONGEST_NAME)}: {passes(passed, total)} passed."
    facts: dict[str, Any] = {"evaluation_id": evaluation.id, "run_id": run.id, "number": run.number}
    facts |= {"agent": agent.slug, "status": run.status, "passed": passed, "total": total}
    finished = Notice(
        id=f"evaluation_run:{run.id}",
        type="evaluation.finished",
        at=run.completed_at or run.created_at,
        title=f"{name} {'failed to finish' if run.status == 'failed' else 'finished'}",
        text=f"{text} {clipped(run.error_message or '', LONGEST_QUOTE)}".strip(),
        path=f"{page}?run={run.id}",
        action="See the results",
        facts=facts,
    )
    tries_a_change = run.sandbox_id and not run.is_own_sandbox
    if run.status != "complete" or tries_a_change or not (base := runs_before(session, [run]).get(run.id)):
        return finished, None
    comparison = compare(evaluations.figures.of(session, base).results, figures.results)
    if not (keys := list(dict.fromkeys(change.scenario_key for change in comparison.regressed))):
        return finished, None
    now_failing = f"{counted(len(keys), 'scenario')} that passed in #{base.number} failed: {listed(keys)}."
    tests = [test.summary for test in comparison.tests.values()]
    return finished, finished.model_copy(
        update={
            "type": "evaluation.regressed",
            "title": f"{name} regressed",
            "text": " ".join([text, now_failing, *(tests if len(tests) == 1 else [])]),
            "path": f"{page}/compare?base={base.id}&run={run.id}",
            "action": "Compare the runs",
            "facts": facts | {"base_run_id": base.id, "regressed_count": len(keys), "regressed": keys[:MOST_KEYS]},
        }
    )
