"""An evaluation's scenarios, inside the caller's session."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.models import Evaluation, StoredScenario
from pilothouse.evaluations.schemas import Merged, ScenarioInput
from pilothouse.evaluations.stored import document_of
from pilothouse.scoring.scenarios import MOST_SCENARIOS, Scenario, Suite
from pilothouse.scoring.suites.reading import read_suite, scenarios_from

NO_SCENARIOS = "There are no scenarios in this. Give at least one, in scenarios_text or scenarios."


def has_scenarios(given: ScenarioInput) -> bool:
    return bool(given.scenarios or (given.scenarios_text or "").strip())


def read_input(
    given: ScenarioInput,
    scrubber: Scrubber | None = None,
    *,
    key_prefix: str | None = None,
    taken_keys: Collection[str] = (),
) -> Suite:
    """Whatever is going to be stored needs the tenant's scrubber."""
    text, everything = given.scenarios_text or "", given.include_production_only
    if not has_scenarios(given):
        raise Invalid(NO_SCENARIOS)
    if given.scenarios and text.strip():
        raise Invalid("Give scenarios_text or scenarios, not both.")
    if given.scenarios:
        scenarios = scenarios_from(
            given.scenarios, key_prefix=key_prefix, taken_keys=taken_keys, include_production_only=everything
        )
        suite = Suite(name="suite", scenarios=scenarios)
    else:
        suite = read_suite(text, key_prefix=key_prefix, taken_keys=taken_keys, include_production_only=everything)
    if not suite.scenarios:
        raise Invalid(NO_SCENARIOS)
    if scrubber is None:
        return suite
    return Suite.model_validate(scrubbed(suite.model_dump(mode="json", exclude_defaults=True), scrubber))


def stored_scenarios(session: Session, evaluation_id: str) -> Sequence[StoredScenario]:
    own = select(StoredScenario).where(StoredScenario.evaluation_id == evaluation_id)
    return session.scalars(own.order_by(StoredScenario.position)).all()


def stored_keys(session: Session, evaluation_id: str) -> set[str]:
    return set(session.scalars(select(StoredScenario.key).where(StoredScenario.evaluation_id == evaluation_id)))


def replace_scenarios(
    session: Session,
    evaluation: Evaluation,
    scenarios: Sequence[Scenario],
    on_removed: Literal["destroy", "disable"] = "destroy",
) -> None:
    """One that survives keeps its record, and stays disabled if a person disabled it."""
    if not scenarios:
        raise Invalid(NO_SCENARIOS)
    rows = {row.key: row for row in stored_scenarios(session, evaluation.id)}
    _check_room(scenarios, rows if on_removed == "disable" else ())
    for position, scenario in enumerate(scenarios):
        row = rows.pop(scenario.key, None) or StoredScenario(evaluation_id=evaluation.id)
        fill(row, scenario)
        row.position = position
        if row.retired and on_removed == "disable":
            row.enabled, row.retired = True, False
        session.add(row)
    for position, row in enumerate(rows.values(), len(scenarios)):
        if on_removed == "destroy":
            session.delete(row)
        else:
            row.position, row.retired, row.enabled = position, row.retired or row.enabled, False
    evaluation.kind = "scenario"
    session.flush()


def merge_scenarios(session: Session, evaluation: Evaluation, scenarios: Sequence[Scenario]) -> Merged:
    """Leaves alone every scenario that it is not given."""
    rows = {row.key: row for row in stored_scenarios(session, evaluation.id)}
    merged = Merged(added=[], updated=[], unchanged=[], scenario_count=_check_room(scenarios, rows))
    end = max((row.position for row in rows.values()), default=-1) + 1
    for scenario in scenarios:
        if row := rows.get(scenario.key):
            (merged.unchanged if row.document == document_of(scenario) else merged.updated).append(scenario.key)
            row.enabled, row.retired = row.enabled or row.retired, False
        else:
            session.add(row := StoredScenario(evaluation_id=evaluation.id, position=end + len(merged.added)))
            merged.added.append(scenario.key)
        fill(row, scenario)
    evaluation.kind = "scenario"
    session.flush()
    return merged


def fill(row: StoredScenario, scenario: Scenario) -> None:
    row.key, row.group, row.document = scenario.key, scenario.group, document_of(scenario)


def _check_room(scenarios: Sequence[Scenario], kept: Collection[str]) -> int:
    """How many the evaluation will hold."""
    keys = Counter(scenario.key for scenario in scenarios)
    if len(keys) < len(scenarios):
        raise Invalid(f"Two scenarios have the key {keys.most_common(1)[0][0]}. Give each its own.")
    if (size := len({*keys, *kept})) > MOST_SCENARIOS:
        raise Invalid(
            f"An evaluation holds at most {MOST_SCENARIOS:,} scenarios, and this would make {size:,}. "
            "Delete some, or start another evaluation.",
            code="too_many_scenarios",
        )
    return size
