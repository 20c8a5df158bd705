"""Lists, replaces, merges and changes an evaluation's scenarios for a caller."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import scrubbed
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.editing import terms_in
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, StoredScenario
from pilothouse.evaluations.records import changing, find_evaluation, require_editing, require_reading
from pilothouse.evaluations.scenarios import (
    fill,
    merge_scenarios,
    read_input,
    replace_scenarios,
    stored_keys,
    stored_scenarios,
)
from pilothouse.evaluations.schemas import (
    Merged,
    ScenarioChanges,
    ScenarioList,
    ScenarioMerge,
    ScenarioReplacement,
    ScenarioRow,
)
from pilothouse.scoring.scenarios import Scenario, Suite
from pilothouse.scoring.suites.reading import scenarios_from
from pilothouse.scoring.suites.writing import write_suite


def list_scenarios(evaluations: Evaluations, caller: Caller, evaluation_id: str) -> ScenarioList:
    require_reading(caller)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id)
        return _listed(evaluation, stored_scenarios(session, evaluation.id))


def page_of_scenarios(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, offset: int, limit: int
) -> list[ScenarioRow]:
    require_reading(caller)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        own = select(StoredScenario).filter_by(evaluation_id=find_evaluation(session, evaluation_id).id)
        return [_row(row) for row in session.scalars(own.order_by(StoredScenario.position).offset(offset).limit(limit))]


def replace_suite(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, given: ScenarioReplacement
) -> ScenarioList:
    """A document's criteria, judge and threshold become the evaluation's."""
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id, "replace_scenarios")
    held = _keys_of(evaluations, caller, evaluation_id)
    whole = given.model_copy(update={"include_production_only": True})
    suite = read_input(whole, platform.vault.scrubber(caller.tenant_id))
    # One that was let in before stays, or saving the editor's text as it is would delete it.
    wanted = [
        each
        for each in suite.scenarios
        if given.include_production_only or not each.production_only or each.key in held
    ]
    terms = terms_in(suite)
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        replace_scenarios(session, evaluation, wanted, given.on_removed)
        for name, value in terms.items():
            setattr(evaluation, name, value)
        rows = stored_scenarios(session, evaluation.id)
    return _listed(evaluation, rows)


def merge_suite(evaluations: Evaluations, caller: Caller, evaluation_id: str, given: ScenarioMerge) -> Merged:
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id, "replace_scenarios")
    held, scrubber = _keys_of(evaluations, caller, evaluation_id), platform.vault.scrubber(caller.tenant_id)
    # Parsed before the write, which would hold up every other, and again only if another merge took keys meanwhile.
    suite = read_input(given, scrubber, key_prefix=given.key_prefix, taken_keys=held)
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        if (taken := stored_keys(session, evaluation.id)) != held:
            suite = read_input(given, scrubber, key_prefix=given.key_prefix, taken_keys=taken)
        return merge_scenarios(session, evaluation, suite.scenarios)


def update_scenario(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, scenario_id: str, changes: ScenarioChanges
) -> ScenarioRow:
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id, "replace_scenarios")
    sent = changes.model_dump(mode="json", include=changes.model_fields_set - {"enabled"})
    sent = scrubbed(sent, platform.vault.scrubber(caller.tenant_id))
    with changing(platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        row = _find_scenario(session, evaluation, scenario_id)
        if sent:
            scenario = _changed(row, sent)
            if scenario.key != row.key and scenario.key in stored_keys(session, evaluation.id):
                raise Invalid(f"key: Another scenario has the key {scenario.key}. Choose another.")
            fill(row, scenario)
        if changes.enabled is not None:
            row.enabled, row.retired = changes.enabled, False
        return _row(row)


def delete_scenario(evaluations: Evaluations, caller: Caller, evaluation_id: str, scenario_id: str) -> None:
    """Past runs keep their copy of it, and its results."""
    require_editing(evaluations.platform, caller, evaluation_id, "replace_scenarios")
    with changing(evaluations.platform, caller.tenant_id, evaluation_id) as (session, evaluation):
        session.delete(_find_scenario(session, evaluation, scenario_id))


def _changed(row: StoredScenario, sent: dict[str, object]) -> Scenario:
    document = {name: value for name, value in (row.document | sent).items() if value is not None}
    for name in ("key", "prompt"):
        if not str(document.get(name, "")).strip():
            raise Invalid(f"{name}: A scenario needs a {name}.")
    metadata = document.pop("metadata", {})
    return scenarios_from([document])[0].model_copy(update={"metadata": metadata})


def _keys_of(evaluations: Evaluations, caller: Caller, evaluation_id: str) -> set[str]:
    with evaluations.platform.database.read(caller.tenant_id) as session:
        return stored_keys(session, find_evaluation(session, evaluation_id).id)


def _find_scenario(session: Session, evaluation: Evaluation, scenario_id: str) -> StoredScenario:
    row = session.scalar(select(StoredScenario).filter_by(evaluation_id=evaluation.id, id=storable(scenario_id)))
    if row is None:
        raise NotFound("This evaluation has no such scenario.")
    return row


def _row(row: StoredScenario) -> ScenarioRow:
    return ScenarioRow(**row.document, id=row.id, position=row.position, enabled=row.enabled)


def _listed(evaluation: Evaluation, rows: Sequence[StoredScenario]) -> ScenarioList:
    suite = Suite(name=evaluation.name, scenarios=[Scenario(**row.document) for row in rows])
    return ScenarioList(scenarios=[_row(row) for row in rows], text=write_suite(suite) if rows else "")
