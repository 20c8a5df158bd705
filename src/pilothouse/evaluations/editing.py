"""Creates, changes, archives and deletes evaluations."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.records import find_agent, locked_agents
from pilothouse.core.database import now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation
from pilothouse.evaluations.records import changing, find_evaluation, require_editing
from pilothouse.evaluations.running.rows import forget_replays
from pilothouse.evaluations.scenarios import has_scenarios, read_input, replace_scenarios
from pilothouse.evaluations.schemas import EvaluationChanges, NewEvaluation
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.scenarios import Criterion, Scenario, Suite

MOST_EVALUATIONS = 100
_SETTINGS = EvaluationChanges.model_fields.keys() - {"archived"}
_CLEARED_BY_NULL = ("judge_model", "threshold", "max_cost")


def create_evaluation(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> Evaluation:
    """It starts no run."""
    caller.require_scope("evals:write")
    evaluation, scenarios = draft_evaluation(evaluations, caller, new)
    caller.require("edit_evaluations", evaluation, scope="evals:write")
    if scenarios:
        caller.require("replace_scenarios", evaluation, scope="evals:write")
    return store_draft(evaluations, evaluation, scenarios)


def store_draft(evaluations: Evaluations, evaluation: Evaluation, scenarios: Sequence[Scenario]) -> Evaluation:
    """With no check of the caller."""
    platform = evaluations.platform
    with locked_agents(platform.database, evaluation.tenant_id) as session:
        find_agent(session, evaluation.agent_id)
        add_evaluation(session, evaluation)
        if scenarios:
            replace_scenarios(session, evaluation, scenarios)
        platform.events.publish(evaluation.tenant_id, "evaluation", evaluation.id, session=session)
    return evaluation


def draft_evaluation(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> tuple[Evaluation, list[Scenario]]:
    """Unsaved, and with no check of the caller. A suite's document fills in what the request leaves out."""
    scrubber = evaluations.platform.vault.scrubber(caller.tenant_id)
    suite = read_input(new, scrubber) if has_scenarios(new) else None
    values = new.model_dump(mode="json", include=_SETTINGS) | (terms_in(suite) if suite else {})
    sent = new.model_dump(mode="json", include=_SETTINGS, exclude_unset=True, exclude_none=True)
    values = scrubbed(values | {name: value for name, value in sent.items() if value != []}, scrubber)
    values["criteria"] = _criteria(values["criteria"], values["judge_kind"])
    values |= {"tenant_id": caller.tenant_id, "agent_id": new.agent_id, "config": {}, "run_count": 0}
    return Evaluation(**values, kind="scenario" if suite else "sampling"), suite.scenarios if suite else []


def add_evaluation(session: Session, evaluation: Evaluation) -> None:
    """Holds it to a name of its own, and its agent to the most that it may have."""
    _check_name(session, evaluation.agent_id, evaluation.name)
    count = select(func.count(Evaluation.id)).where(Evaluation.agent_id == evaluation.agent_id)
    if (session.scalar(count) or 0) >= MOST_EVALUATIONS:
        raise Invalid(
            f"This agent has {MOST_EVALUATIONS} evaluations already. Delete one first.", code="too_many_evaluations"
        )
    session.add(evaluation)
    session.flush()


def terms_in(suite: Suite) -> dict[str, Any]:
    """The columns that a suite's document sets."""
    terms = suite.model_dump(mode="json", include={"judge_kind", "judge_model", "threshold"}, exclude_defaults=True)
    return terms | ({"criteria": _criteria(suite.criteria, suite.judge_kind)} if suite.criteria else {})


def update_evaluation(evaluations: Evaluations, caller: Caller, evaluation_id: str, changes: EvaluationChanges) -> None:
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id)
    sent = changes.model_dump(mode="json", include=_SETTINGS & changes.model_fields_set)
    values = {name: value for name, value in sent.items() if value is not None or name in _CLEARED_BY_NULL}
    values = scrubbed(values, platform.vault.scrubber(caller.tenant_id))
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        if values.get("name", evaluation.name) != evaluation.name:
            _check_name(session, evaluation.agent_id, values["name"])
        for name, value in values.items():
            setattr(evaluation, name, value)
        evaluation.criteria = _criteria(evaluation.criteria, evaluation.judge_kind)
        if changes.archived is not None:
            evaluation.archived_at = (evaluation.archived_at or now()) if changes.archived else None


def delete_evaluation(evaluations: Evaluations, caller: Caller, evaluation_id: str) -> None:
    """Its scenarios and runs go with it, and a run that is under way stops. The traces stay."""
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id)
    with platform.database.write(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id, lock=True)
        forget_replays(platform, session, evaluation.id)
        session.delete(evaluation)
        platform.events.publish(caller.tenant_id, "evaluation", evaluation.id, "deleted", session=session)


def _criteria(given: Sequence[Criterion | dict[str, Any]], judge_kind: str) -> list[dict[str, Any]]:
    """With none, a judge that defines them does so on the first run."""
    if not given and judge_kind == "judge_defined":
        return []
    return [criterion.model_dump(mode="json") for criterion in checked(given)]


def _check_name(session: Session, agent_id: str, name: str) -> None:
    take_turn(session.connection(), f"evaluations:{agent_id}")
    if session.scalar(select(Evaluation.id).filter_by(agent_id=agent_id, name=name)):
        raise Invalid(f"name: This agent already has an evaluation named {name}. Choose another.", code="name_taken")
