"""A complete run in the form that the collector takes, so that it can move to another console."""

import re

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.collector.schemas import ReportEnvelope
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.records import find_evaluation, require_reading
from pilothouse.evaluations.summaries import whole_report

OWN_SOURCE = "pilothouse"
_OWN_ID = re.compile(r"dashboard-run-([0-9a-f]+)-.+")


def read_envelope(evaluations: Evaluations, caller: Caller, run_id: str) -> ReportEnvelope:
    """By the id that it was published under, by `dashboard-run-<id>-<created_at>`, or by the run's own."""
    require_reading(caller)
    run_id = storable(run_id)
    own_id = found[1] if (found := _OWN_ID.fullmatch(run_id)) else run_id
    with evaluations.platform.database.read(caller.tenant_id) as session:
        runs = select(EvaluationRun)
        run = session.scalar(runs.filter_by(published_id=run_id)) or session.scalar(runs.filter_by(id=own_id))
        if run is None:
            raise NotFound("There is no report with this run id.")
        if run.status != "complete":
            raise Invalid(f"This run is {run.status}. Only a complete run has a report.", code="not_complete")
        evaluation = find_evaluation(session, run.evaluation_id)
        agent = find_agent(session, evaluation.agent_id)
        names = {"source": agent.service_name or OWN_SOURCE, "agent_name": agent.name, "suite": evaluation.name}
        if run.published_id:
            names = {name: evaluation.config["published"][name] for name in names}
        return ReportEnvelope(
            run_id=run.published_id or f"dashboard-run-{run.id}-{int(run.created_at.timestamp())}",
            report=whole_report(session, run, evaluations.figures.of(session, run)),
            **names,
        )
