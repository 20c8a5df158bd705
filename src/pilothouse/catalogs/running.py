"""Makes a set an evaluation of an agent, and runs it."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.models import Agent
from pilothouse.agents.providers.credentials import user_of
from pilothouse.agents.records import find_agent, locked_agents
from pilothouse.catalogs.models import CatalogScenario, StoredProduct
from pilothouse.catalogs.records import find_set, parts_under, require_changing
from pilothouse.catalogs.schemas import SetEstimate, SetRun, SetTarget
from pilothouse.catalogs.targets import Roster
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.editing import add_evaluation, draft_evaluation, terms_in
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.records import find_evaluation, require_saving
from pilothouse.evaluations.run_schemas import Selection
from pilothouse.evaluations.running.estimates import estimate
from pilothouse.evaluations.running.planning import Planned, plan_run
from pilothouse.evaluations.running.starting import start_evaluation_run
from pilothouse.evaluations.scenarios import replace_scenarios
from pilothouse.evaluations.schemas import EvaluatedAgent, EvaluationOutline, NewEvaluation
from pilothouse.projects.evaluating.evaluation import adopt_model
from pilothouse.projects.evaluating.starting import origin_of, sandbox_for_run, selection_for
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import find_project
from pilothouse.scoring.scenarios import Scenario, Suite
from pilothouse.scoring.suites.catalog import Catalog, Product, ScenarioSet, evaluation_name, suite_of

_TERMS = ("judge_kind", "judge_model", "criteria", "threshold")


@dataclass
class _Prepared:
    agent: Agent
    suite: Suite
    # As it will be, and not yet saved.
    evaluation: Evaluation
    record: dict[str, Any]
    # Whose sandbox it runs against.
    project: Project | None


def materialize_set(evaluations: Evaluations, caller: Caller, catalog_id: str, set_id: str, target: SetTarget) -> str:
    """The evaluation's id. It starts no run."""
    return _save(evaluations, caller, _prepare(evaluations, caller, catalog_id, set_id, target))


def estimate_set(projects: Projects, caller: Caller, catalog_id: str, set_id: str, asked: SetRun) -> SetEstimate:
    """What a run of it would do. Nothing is stored."""
    evaluations = projects.evaluations
    prepared = _prepare(evaluations, caller, catalog_id, set_id, asked)
    require_saving(caller, prepared.evaluation)
    own = {name: getattr(prepared.evaluation, name) for name in EvaluationOutline.model_fields.keys() - {"agent"}}
    outline = EvaluationOutline(**own, agent=EvaluatedAgent.model_validate(prepared.agent, from_attributes=True))
    planned = _plan(evaluations, caller, prepared, *_selection(projects, prepared, asked))
    return SetEstimate(estimate=estimate(evaluations, planned), evaluation=outline)


def run_set(
    projects: Projects, caller: Caller, catalog_id: str, set_id: str, asked: SetRun, console_url: str
) -> EvaluationRun:
    """It is checked first, so that a refused run boots nothing, and leaves the evaluation as it was."""
    evaluations = projects.evaluations
    prepared = _prepare(evaluations, caller, catalog_id, set_id, asked)
    (selection, boots), project = _selection(projects, prepared, asked), prepared.project
    require_execution(evaluations.platform.settings, caller, prepared.agent, "evals:write")
    for problem in _plan(evaluations, caller, prepared, selection, boots).problems:
        raise problem
    if project and boots:
        require_saving(caller, prepared.evaluation)
        selection.sandbox_id = sandbox_for_run(projects, caller, project, asked.confirm, console_url).id
    evaluation_id = _save(evaluations, caller, prepared)
    origin = {"catalog": prepared.record} | (origin_of(project) if project else {})
    return start_evaluation_run(evaluations, caller, evaluation_id, selection, origin=origin, boots=boots)


def _selection(projects: Projects, prepared: _Prepared, asked: SetRun) -> tuple[Selection, bool]:
    """With whether the run may boot its sandbox."""
    if prepared.project:
        return selection_for(projects, prepared.project, asked), not asked.sandbox_id
    return Selection(**asked.model_dump(include=set(Selection.model_fields))), False


def _plan(evaluations: Evaluations, caller: Caller, prepared: _Prepared, selection: Selection, boots: bool) -> Planned:
    by_key = {scenario.key: scenario for scenario in prepared.suite.scenarios}
    if unknown := [key for key in selection.keys if key not in by_key]:
        raise Invalid(f"This set has no scenario {', '.join(unknown[:5])} to run.", code="empty_selection")
    chosen = [by_key[key] for key in selection.keys or by_key if selection.group in (None, "", by_key[key].group)]
    return plan_run(
        evaluations, prepared.agent, prepared.evaluation, chosen, selection, boots=boots, user=user_of(caller)
    )


def _prepare(evaluations: Evaluations, caller: Caller, catalog_id: str, set_id: str, target: SetTarget) -> _Prepared:
    require_changing(evaluations.platform, caller, catalog_id)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        catalog, product, stored = find_set(session, catalog_id, set_id)
        agent_id, project = _target(session, product, target)
    if project:
        adopt_model(evaluations.platform, project)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        scenarios = [Scenario(**row.document) for row in parts_under(session, CatalogScenario, [stored.id])[stored.id]]
        name = evaluation_name(catalog.key, product.key, stored.key)
        held = _named(session, agent.id, name)
    wanted = [each for each in scenarios if target.include_production_only or not each.production_only]
    if not wanted:
        advice = "All of them are production_only: set include_production_only." if scenarios else "Add one."
        raise Invalid(f"This set has no scenarios to run. {advice}", code="empty_selection")
    chosen = Product(**product.document), ScenarioSet(**stored.document, scenarios=wanted)
    suite = suite_of(Catalog(key=catalog.key), [chosen])
    record = {
        "id": catalog.id,
        "key": catalog.key,
        "product": product.key,
        "set": stored.key,
        "set_id": stored.id,
        "digest": catalog.digest,
    }
    fresh, _ = draft_evaluation(evaluations, caller, NewEvaluation(agent_id=agent.id, name=name, **terms_in(suite)))
    if held:
        _check_own(held, record)
        # The criteria that a judge wrote on the first run are kept, so that later runs compare with it.
        if not fresh.criteria and held.judge_kind == "judge_defined":
            fresh.criteria = held.criteria
        _copy_terms(fresh, held)
    evaluation = held or fresh
    evaluation.kind, evaluation.config = "scenario", evaluation.config | {"catalog": record}
    return _Prepared(agent, suite, evaluation, record, project)


def _save(evaluations: Evaluations, caller: Caller, prepared: _Prepared) -> str:
    platform, draft = evaluations.platform, prepared.evaluation
    require_saving(caller, draft)
    with locked_agents(platform.database, caller.tenant_id) as session:
        find_agent(session, draft.agent_id)
        if held := _named(session, draft.agent_id, draft.name):
            _check_own(held, prepared.record)
            evaluation = find_evaluation(session, held.id, lock=True)
            _copy_terms(draft, evaluation)
            evaluation.config, evaluation.updated_at = evaluation.config | {"catalog": prepared.record}, now()
        else:
            # An id means that it was there a moment ago, and has been deleted or renamed since.
            evaluation = find_evaluation(session, draft.id, lock=True) if draft.id else draft
            add_evaluation(session, evaluation)
        replace_scenarios(session, evaluation, prepared.suite.scenarios, "disable")
        platform.events.publish(caller.tenant_id, "evaluation", evaluation.id, session=session)
    return evaluation.id


def _target(session: Session, product: StoredProduct, asked: SetTarget) -> tuple[str, Project | None]:
    """The agent's id, and the project whose sandbox it runs against."""
    if asked.project_id:
        chosen = find_project(session, asked.project_id)
        return asked.agent_id or _agent_id_of(chosen), chosen
    if asked.agent_id:
        return asked.agent_id, None
    roster, document = Roster(session), product.document
    agent, project = roster.of(product), roster.project_of(product)
    if agent:
        return agent.id, project
    if project:
        return _agent_id_of(project), project
    cause = f"The product `{product.key}` names no agent and no project"
    if name := document.get("agent"):
        cause = f"No agent, or more than one, has the name `{name}`"
    elif name := document.get("project") or document.get("repository"):
        cause = f"No project, or more than one, is `{name}`"
    raise Invalid(f"{cause}. Set the product's `agent` or `project`, or choose one for this run.", code="no_target")


def _agent_id_of(project: Project) -> str:
    if project.agent_id is None:
        message = f"The agent of the project {project.name} was deleted. Choose one on its Evaluation tab."
        raise Invalid(message, code="no_target")
    return project.agent_id


def _named(session: Session, agent_id: str, name: str) -> Evaluation | None:
    return session.scalar(select(Evaluation).filter_by(agent_id=agent_id, name=name))


def _check_own(evaluation: Evaluation, record: dict[str, Any]) -> None:
    origin = evaluation.config.get("catalog", {})
    if any(origin.get(part) != record[part] for part in ("key", "product", "set")):
        message = f"This agent has an evaluation named {evaluation.name} that this set did not make. Rename it first."
        raise Invalid(message, code="name_taken")


def _copy_terms(source: Evaluation, target: Evaluation) -> None:
    for name in _TERMS:
        setattr(target, name, getattr(source, name))
