"""Drafts a scenario from a past turn, and saves it in one of the agent's evaluations."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.observed import register_sightings
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.capture.drafting import draft_of
from pilothouse.evaluations.capture.schemas import Capture, Captured, Destination, ScenarioDraft, Source
from pilothouse.evaluations.capture.turns import PastTurn, read_turn
from pilothouse.evaluations.editing import create_evaluation
from pilothouse.evaluations.elsewhere.targets import declared_function, saved_target
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation
from pilothouse.evaluations.records import changing, find_evaluation, require_editing, require_reading
from pilothouse.evaluations.scenarios import merge_scenarios, read_input
from pilothouse.evaluations.schemas import EvaluatedAgent, NewEvaluation, ScenarioInput
from pilothouse.scoring.scenarios import Scenario
from pilothouse.traces.sightings import Sightings

DEFAULT_NAME = "Saved from traces"


def draft_scenario(
    evaluations: Evaluations, caller: Caller, source: Source, agent_id: str | None = None
) -> ScenarioDraft:
    """It stores nothing."""
    require_reading(caller)
    turn = read_turn(evaluations.traces, caller, source)
    scenario, warnings = draft_of(evaluations.traces, caller.tenant_id, turn)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, wanted) if (wanted := agent_id or turn.agent_id) else None
        own = _evaluations_of(session, agent.id) if agent else []
        return ScenarioDraft(
            scenario=scenario,
            answer=turn.answer,
            agent=agent and EvaluatedAgent.model_validate(agent, from_attributes=True),
            evaluations=[_destination(each) for each in own if _is_offered(each)],
            new_evaluation_name=_free_name(own),
            needs_target=agent is not None and _needs_target(evaluations, session, agent),
            warnings=warnings,
        )


def save_as_scenario(evaluations: Evaluations, caller: Caller, source: Source, capture: Capture) -> Captured:
    """Saving a turn again replaces the scenario that it made. It starts no run."""
    platform = evaluations.platform
    caller.require_scope("evals:write")
    turn = _with_its_agent(evaluations, caller, source)
    scenario = _edited(draft_of(evaluations.traces, caller.tenant_id, turn)[0], capture)
    given = ScenarioInput(scenarios=[scenario.model_dump(mode="json", exclude_defaults=True)])
    (scenario,) = read_input(given, platform.vault.scrubber(caller.tenant_id)).scenarios
    with platform.database.read(caller.tenant_id) as session:
        destination = _chosen(session, capture, turn)
    if isinstance(destination, NewEvaluation):
        created = create_evaluation(evaluations, caller, destination.model_copy(update={"scenarios": given.scenarios}))
        return Captured(evaluation=_destination(created), scenario=scenario, replaced=False)
    require_editing(platform, caller, destination.id, "replace_scenarios")
    with changing(platform, caller.tenant_id, destination.id) as (session, evaluation):
        merged = merge_scenarios(session, evaluation, [scenario])
        return Captured(evaluation=_destination(evaluation), scenario=scenario, replaced=not merged.added)


def _with_its_agent(evaluations: Evaluations, caller: Caller, source: Source) -> PastTurn:
    """An agent is registered up to a second after its first trace is acknowledged."""
    traces, tenant_id = evaluations.traces, caller.tenant_id
    turn = read_turn(traces, caller, source)
    if turn.agent_id or not turn.summary:
        return turn
    register_sightings(traces.platform, tenant_id, Sightings(traces.store).among(tenant_id, [turn.summary]))
    return read_turn(traces, caller, source)


def _edited(draft: Scenario, capture: Capture) -> Scenario:
    edits = {name: getattr(capture, name) for name in ("key", "group", "prompt", "notes", "expectations")}
    edits["stubs"] = [stub for place, stub in enumerate(draft.stubs) if place not in capture.without_stubs]
    scenario = draft.model_copy(update={name: value for name, value in edits.items() if value is not None})
    scenario.notes = (scenario.notes or "").strip() or None
    if not scenario.prompt.strip():
        raise Invalid("prompt: This turn has no text. Give a prompt.", code="no_prompt")
    return scenario


def _chosen(session: Session, capture: Capture, turn: PastTurn) -> Evaluation | NewEvaluation:
    if capture.evaluation_id and capture.evaluation_name:
        raise Invalid("Give an evaluation_id or an evaluation_name, not both.")
    if capture.evaluation_id:
        return _able(find_evaluation(session, capture.evaluation_id))
    if not (agent_id := capture.agent_id or turn.agent_id):
        raise Invalid("This trace belongs to no agent. Give an agent_id or an evaluation_id.", code="no_agent")
    own = _evaluations_of(session, find_agent(session, agent_id).id)
    name = capture.evaluation_name
    if found := next((each for each in own if (each.name == name if name else _is_offered(each))), None):
        return _able(found)
    return NewEvaluation(agent_id=agent_id, name=name or _free_name(own), run=False)


def _able(evaluation: Evaluation) -> Evaluation:
    if evaluation.kind != "scenario":
        raise Invalid(f"{evaluation.name} samples recorded answers, and has no scenarios. Choose another evaluation.")
    return evaluation


def _is_offered(evaluation: Evaluation) -> bool:
    """A catalog's next run would put its own scenarios back."""
    return evaluation.kind == "scenario" and evaluation.archived_at is None and "catalog" not in evaluation.config


def _evaluations_of(session: Session, agent_id: str) -> Sequence[Evaluation]:
    return session.scalars(select(Evaluation).filter_by(agent_id=agent_id).order_by(Evaluation.updated_at.desc())).all()


def _free_name(own: Sequence[Evaluation]) -> str:
    taken = {each.name for each in own}
    names = (f"{DEFAULT_NAME} {number}" if number > 1 else DEFAULT_NAME for number in count(1))
    return next(name for name in names if name not in taken)


def _needs_target(evaluations: Evaluations, session: Session, agent: Agent) -> bool:
    return agent.status == "observed" and not (declared_function(evaluations, agent) or saved_target(session, agent))


def _destination(evaluation: Evaluation) -> Destination:
    return Destination(id=evaluation.id, name=evaluation.name)
