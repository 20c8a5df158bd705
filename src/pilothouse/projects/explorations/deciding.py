"""Edits, rejects and reconsiders candidates, and checks their tools again."""

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.projects.explorations.candidates import apply_edit, check_room
from pilothouse.projects.explorations.models import StoredCandidate
from pilothouse.projects.explorations.reading import candidate_row, exploration_row
from pilothouse.projects.explorations.records import changing, editable_exploration, stored_candidates
from pilothouse.projects.explorations.schemas import (
    MOST_CANDIDATES,
    CandidateChanges,
    CandidateDecision,
    CandidateReply,
    CandidatesReply,
)
from pilothouse.projects.explorations.verdicts import give_verdict, tool_names
from pilothouse.projects.feature import Projects


def change_candidate(
    projects: Projects, caller: Caller, exploration_id: str, candidate_id: int, changes: CandidateChanges
) -> CandidateReply:
    """An accepted one's scenario changes only when it is accepted again."""
    platform, has_tools = projects.platform, "tools" in changes.model_fields_set
    seen = editable_exploration(platform, caller, exploration_id)
    tools, scrubber = tool_names(projects, seen) if has_tools else None, platform.vault.scrubber(caller.tenant_id)
    with changing(platform, caller.tenant_id, exploration_id) as (session, exploration):
        candidate = _find_candidate(session, exploration.id, candidate_id)
        expected = candidate.expectations["tools"]
        apply_edit(candidate, changes, scrubber)
        if has_tools and (tools is not None or candidate.expectations["tools"] != expected):
            give_verdict(candidate, tools)
        if changes.state:
            _decide(candidate, changes.state)
        session.flush()
        check_room(session, exploration.id)
    return CandidateReply(
        exploration=exploration_row(platform, exploration), candidate=candidate_row(exploration, candidate)
    )


def decide_candidates(
    projects: Projects, caller: Caller, exploration_id: str, decision: CandidateDecision
) -> CandidatesReply:
    platform = projects.platform
    editable_exploration(platform, caller, exploration_id)
    with changing(platform, caller.tenant_id, exploration_id) as (session, exploration):
        chosen = [_find_candidate(session, exploration.id, each) for each in dict.fromkeys(decision.candidate_ids)]
        for candidate in chosen:
            _decide(candidate, decision.state)
    rows = [candidate_row(exploration, each) for each in chosen]
    return CandidatesReply(exploration=exploration_row(platform, exploration), candidates=rows)


def verify_candidates(projects: Projects, caller: Caller, exploration_id: str) -> None:
    """Against the tools that the agent has now."""
    exploration = editable_exploration(projects.platform, caller, exploration_id)
    if (tools := tool_names(projects, exploration)) is None:
        advice = "Boot the project" if exploration.project_id else "Check that its MCP servers answer"
        raise Invalid(f"The agent's tools cannot be read now. {advice}, and try again.", code="tools_unreadable")
    with changing(projects.platform, caller.tenant_id, exploration_id) as (session, _):
        for candidate in stored_candidates(session, exploration_id):
            give_verdict(candidate, tools)


def _find_candidate(session: Session, exploration_id: str, candidate_id: int) -> StoredCandidate:
    if 0 < candidate_id <= MOST_CANDIDATES and (found := session.get(StoredCandidate, (exploration_id, candidate_id))):
        return found
    raise NotFound(f"This exploration has no candidate {candidate_id}.")


def _decide(candidate: StoredCandidate, state: str) -> None:
    if candidate.state == "accepted":
        raise Invalid(
            f"Candidate {candidate.id} is accepted. Disable its scenario, {candidate.key}, in the evaluation instead.",
            code="already_accepted",
        )
    candidate.state = state
