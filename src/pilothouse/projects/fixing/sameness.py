"""A fix is proved by the very test that it failed."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.core.errors import Conflict
from pilothouse.evaluations.figures import scenarios_of
from pilothouse.evaluations.models import EvaluationRun, StoredScenario
from pilothouse.evaluations.run_schemas import Selection
from pilothouse.evaluations.terms import Terms
from pilothouse.sandboxes.backend import Changes
from pilothouse.scoring.report import FixItem
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.text import listed

CHANGED = "scenarios_changed"
SUITES_FOLDER = ".pilothouse/evals/"
_SCORING = {"criteria": "criteria", "threshold": "pass mark", "judge_kind": "judge", "judge": "judge"}
_KEPT = ("live_tools", "stubbed_tools", "max_cost", "concurrency")


def selection_for(base: EvaluationRun, item: FixItem, sandbox_id: str, *, is_full: bool = False) -> Selection:
    """On the terms of the run that found the fault."""
    terms = Terms.model_validate(base.terms)
    return Selection(
        keys=[] if is_full else item.scenario_keys,
        models=[candidate.label for candidate in terms.candidates] if is_full else item.models,
        trials=terms.trials,
        sandbox_id=sandbox_id,
        browser=terms.browser,
        **{name: base.selection[name] for name in _KEPT if name in base.selection},
    )


def covers_suite(session: Session, base: EvaluationRun, item: FixItem) -> bool:
    enabled = session.scalars(select(StoredScenario.key).filter_by(evaluation_id=base.evaluation_id, enabled=True))
    return len(item.models) == len(base.terms["candidates"]) and set(enabled) <= set(item.scenario_keys)


def scenarios_now(session: Session, evaluation_id: str) -> list[Scenario]:
    held = select(StoredScenario.document).filter_by(evaluation_id=evaluation_id, retired=False)
    return [Scenario.model_validate(document) for document in session.scalars(held)]


def require_same_scenarios(session: Session, base: EvaluationRun, item: FixItem, later: Iterable[Scenario]) -> None:
    before, after = ({each.key: each for each in side} for side in (scenarios_of(session, base), later))
    removed = [key for key in item.scenario_keys if key not in after]
    changed = [key for key in item.scenario_keys if key in after and after[key] != before.get(key)]
    said = [f"{listed(keys)} {how}" for keys, how in ((changed, "changed"), (removed, "left the suite")) if keys]
    if said:
        raise _refusal(base, f"the scenario {', and '.join(said)}")


def require_same_scoring(base: EvaluationRun, later: Terms) -> None:
    before = Terms.model_validate(base.terms)
    if changed := {words for name, words in _SCORING.items() if getattr(before, name) != getattr(later, name)}:
        raise _refusal(base, f"the evaluation's {listed(sorted(changed))} changed")


def require_suites_untouched(changes: Changes) -> None:
    """Replays use the console's scenarios, so such an edit would reach a pull request untested, under a proof."""
    paths = [file.path for file in changes.files if file.path.startswith(SUITES_FOLDER) and file.status != "added"]
    if paths:
        raise Conflict(
            f"The checkout changes its scenarios, in {listed(paths)}. A fix must leave them as they are.", code=CHANGED
        )


def _refusal(base: EvaluationRun, what: str) -> Conflict:
    return Conflict(
        f"Since run #{base.number}, {what}, so a replay would be another test. "
        "Run the evaluation again, and start the fix from that run.",
        code=CHANGED,
    )
