"""Merges candidates into their evaluation: all of them, or none."""

from typing import Any

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.models import Evaluation, StoredScenario
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.scenarios import merge_scenarios, stored_scenarios
from pilothouse.projects.evaluating.evaluation import ensure_evaluation
from pilothouse.projects.explorations.candidates import apply_edit, check_room
from pilothouse.projects.explorations.models import Exploration, StoredCandidate
from pilothouse.projects.explorations.reading import read_review
from pilothouse.projects.explorations.records import announce, find_exploration, receiving_evaluation, stored_candidates
from pilothouse.projects.explorations.scenarios import ORIGIN, scenario_of
from pilothouse.projects.explorations.schemas import Acceptance, AcceptedCandidates
from pilothouse.projects.explorations.verdicts import give_verdict, tool_names
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import find_project


class AcceptRefused(Invalid):
    code = "accept_refused"

    def __init__(self, problems: dict[int, str]) -> None:
        errors = [f"Candidate {candidate_id}: {problem}" for candidate_id, problem in problems.items()]
        super().__init__(f"Nothing was accepted. {' '.join(errors[:3])}", errors=errors)
        self.problems = problems

    def body(self) -> dict[str, Any]:
        return {**super().body(), "problems": {str(each): problem for each, problem in self.problems.items()}}


def accept_candidates(projects: Projects, caller: Caller, exploration_id: str, given: Acceptance) -> AcceptedCandidates:
    platform, chosen_ids = projects.platform, sorted(set(given.candidate_ids))
    seen = _permitted(projects, caller, exploration_id)
    retooled = {each for each, edit in given.edits.items() if "tools" in edit.model_fields_set}
    tools, scrubber = tool_names(projects, seen) if retooled else None, platform.vault.scrubber(caller.tenant_id)
    problems = dict.fromkeys(given.edits.keys() - chosen_ids, "It has an edit, but is not in candidate_ids.")
    with platform.database.write(caller.tenant_id) as session:
        evaluation = _locked_evaluation(projects, session, seen)
        exploration = find_exploration(session, exploration_id, lock=True)
        candidates = {each.id: each for each in stored_candidates(session, exploration.id)}
        held = {row.key: row for row in stored_scenarios(session, evaluation.id)}
        scenarios = []
        for candidate_id in chosen_ids:
            try:
                candidate = _acceptable(candidates.get(candidate_id))
                if edit := given.edits.get(candidate_id):
                    apply_edit(candidate, edit, scrubber)
                if candidate_id in retooled:
                    give_verdict(candidate, tools)
                scenarios.append(scenario_of(candidate, scrubber, _document_so_far(candidate, held.get(candidate.key))))
            except Invalid as problem:
                problems[candidate_id] = problem.message
        if problems:
            raise AcceptRefused(problems)
        merged = merge_scenarios(session, evaluation, scenarios)
        check_room(session, exploration.id)
        written = {row.key: row.id for row in stored_scenarios(session, evaluation.id)}
        for candidate in map(candidates.__getitem__, chosen_ids):
            candidate.state, candidate.scenario_id = "accepted", written[candidate.key]
        evaluation.updated_at = now()
        platform.events.publish(caller.tenant_id, "evaluation", evaluation.id, session=session)
        announce(platform, session, exploration)
    review = read_review(platform, caller, exploration_id)
    return AcceptedCandidates(**dict(review), scenario_keys=[each.key for each in scenarios], merged=merged)


def _permitted(projects: Projects, caller: Caller, exploration_id: str) -> Exploration:
    caller.require_scope("evals:write")
    with projects.platform.database.read(caller.tenant_id) as session:
        exploration = find_exploration(session, exploration_id)
        subject = receiving_evaluation(session, exploration) or exploration
    caller.require("edit_evaluations", subject, scope="evals:write")
    caller.require("replace_scenarios", subject, scope="evals:write")
    return exploration


def _locked_evaluation(projects: Projects, session: Session, exploration: Exploration) -> Evaluation:
    """Its owner is locked before the exploration, in the order that deleting one takes."""
    if exploration.project_id is None:
        return find_evaluation(session, exploration.evaluation_id or "", lock=True)
    project = find_project(session, exploration.project_id, lock=True)
    projects.platform.events.publish(project.tenant_id, "project", project.id, session=session)
    return find_evaluation(session, ensure_evaluation(session, project).id, lock=True)


def _acceptable(candidate: StoredCandidate | None) -> StoredCandidate:
    if candidate is None:
        raise Invalid("This exploration has no such candidate.")
    if candidate.state == "rejected":
        raise Invalid("It is rejected. Reconsider it first.")
    return candidate


def _document_so_far(candidate: StoredCandidate, row: StoredScenario | None) -> dict[str, Any]:
    if row is None:
        return {}
    if row.id == candidate.scenario_id or row.document.get("metadata", {}).get(ORIGIN) == candidate.exploration_id:
        return row.document
    raise Invalid(f"A scenario from outside this exploration has the key {row.key}. Rename or delete that one.")
