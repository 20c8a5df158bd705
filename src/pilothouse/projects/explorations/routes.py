from typing import Annotated

from fastapi import APIRouter, Query, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.projects.explorations import accepting, deciding, ending, reading, submitting
from pilothouse.projects.explorations.schemas import (
    Acceptance,
    AcceptedCandidates,
    CandidateChanges,
    CandidateDecision,
    CandidateReply,
    CandidatesReply,
    ExplorationList,
    ExplorationQuery,
    ExplorationReply,
    ExplorationReview,
    Submission,
    SubmittedCandidates,
)
from pilothouse.projects.feature import ProjectsDep

router = APIRouter(prefix="/api/explorations", tags=["Explorations"])


@router.get("")
def list_explorations(
    query: Annotated[ExplorationQuery, Query()], projects: ProjectsDep, caller: CallerDep
) -> ExplorationList:
    """Newest first."""
    return reading.list_explorations(projects.platform, caller, query)


@router.post("", status_code=201)
def submit_candidates(
    given: Submission, request: Request, projects: ProjectsDep, caller: CallerDep
) -> SubmittedCandidates:
    """Stores them for a person to review, and writes nothing to the evaluation."""
    console_url = base_url(request, projects.platform.settings.public_url)
    return submitting.submit_candidates(projects, caller, given, console_url)


@router.get("/{exploration_id}")
def get_exploration(exploration_id: str, projects: ProjectsDep, caller: CallerDep) -> ExplorationReview:
    return reading.read_review(projects.platform, caller, exploration_id)


@router.patch("/{exploration_id}/candidates")
def decide_candidates(
    exploration_id: str, decision: CandidateDecision, projects: ProjectsDep, caller: CallerDep
) -> CandidatesReply:
    """Rejects or reconsiders all of these, or none."""
    return deciding.decide_candidates(projects, caller, exploration_id, decision)


@router.patch("/{exploration_id}/candidates/{candidate_id}")
def change_candidate(
    exploration_id: str, candidate_id: int, changes: CandidateChanges, projects: ProjectsDep, caller: CallerDep
) -> CandidateReply:
    return deciding.change_candidate(projects, caller, exploration_id, candidate_id, changes)


@router.post("/{exploration_id}/verify")
def verify_candidates(exploration_id: str, projects: ProjectsDep, caller: CallerDep) -> ExplorationReview:
    """Gives each candidate its verdict again, against the tools that the agent has now."""
    deciding.verify_candidates(projects, caller, exploration_id)
    return reading.read_review(projects.platform, caller, exploration_id)


@router.post("/{exploration_id}/accept")
def accept_candidates(
    exploration_id: str, given: Acceptance, projects: ProjectsDep, caller: CallerDep
) -> AcceptedCandidates:
    """All or none. A 422 has `problems`, by candidate id."""
    return accepting.accept_candidates(projects, caller, exploration_id, given)


@router.post("/{exploration_id}/stop")
def stop_exploration(exploration_id: str, projects: ProjectsDep, caller: CallerDep) -> ExplorationReply:
    """What it has found stays for review."""
    stopped = ending.stop_exploration(projects.platform, caller, exploration_id)
    return ExplorationReply(exploration=reading.exploration_row(projects.platform, stopped))
