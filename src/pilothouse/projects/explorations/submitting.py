"""Stores candidates for a person to review. Nothing here writes to an evaluation."""

import json
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.scrubber import Scrubber
from pilothouse.agents.records import find_agent
from pilothouse.core.database import new_id
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.running.planning import NO_TARGET, can_replay
from pilothouse.projects.explorations.candidates import LARGEST_JSON, check_room, drafted
from pilothouse.projects.explorations.models import Exploration, StoredCandidate
from pilothouse.projects.explorations.reading import candidate_row, exploration_row
from pilothouse.projects.explorations.records import announce, changing, editable_exploration, load_exploration
from pilothouse.projects.explorations.schemas import CandidateRow, NewCandidate, Submission, SubmittedCandidates
from pilothouse.projects.explorations.verdicts import give_verdict, tool_names
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import editable_project, find_project


def submit_candidates(projects: Projects, caller: Caller, given: Submission, console_url: str) -> SubmittedCandidates:
    platform = projects.platform
    caller.require_scope("evals:write")
    if sum(map(bool, (given.project_id, given.evaluation_id, given.exploration_id))) != 1:
        caller.require("edit_evaluations", scope="evals:write")
        raise Invalid("Give one of project_id, evaluation_id and exploration_id.")
    if given.exploration_id:
        exploration = editable_exploration(platform, caller, given.exploration_id)
        if exploration.source != "external":
            raise Conflict("This exploration is the explorer's own. Give its project_id, to start another.")
        added = add_candidates(projects, caller.tenant_id, exploration.id, given.candidates)
    else:
        exploration = _draft_exploration(projects, caller, given)
        drafts = _drafts(projects, exploration, given.candidates)
        with platform.database.write(caller.tenant_id) as session:
            if exploration.project_id:
                find_project(session, exploration.project_id, lock=True)
            else:
                find_evaluation(session, exploration.evaluation_id or "", lock=True)
            session.add(exploration)
            session.flush()
            added = _append(session, exploration, drafts)
            announce(platform, session, exploration)
    row = exploration_row(platform, load_exploration(platform, caller.tenant_id, exploration.id))
    return SubmittedCandidates(exploration=row, candidates=added, review_url=f"{console_url}/explorations/{row.id}")


def add_candidates(
    projects: Projects,
    tenant_id: str,
    exploration_id: str,
    candidates: Sequence[NewCandidate],
    scrubber: Scrubber | None = None,
) -> list[CandidateRow]:
    """All or none. `scrubber` takes the place of the tenant's, so it must be built over that one."""
    drafts = _drafts(projects, load_exploration(projects.platform, tenant_id, exploration_id), candidates, scrubber)
    with changing(projects.platform, tenant_id, exploration_id) as (session, exploration):
        return _append(session, exploration, drafts)


def _draft_exploration(projects: Projects, caller: Caller, given: Submission) -> Exploration:
    exploration = Exploration(
        id=new_id(),
        tenant_id=caller.tenant_id,
        source="external",
        status="review",
        actor_id=caller.actor_id,
        actor_name=caller.label,
    )
    if given.project_id:
        exploration.project_id = editable_project(projects.platform, caller, given.project_id).id
        return exploration
    with projects.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, given.evaluation_id or "")
        agent = find_agent(session, evaluation.agent_id)
        owner = select(Project.id).filter_by(evaluation_id=evaluation.id, agent_id=agent.id)
        exploration.project_id = session.scalar(owner)
    caller.require("edit_evaluations", evaluation, scope="evals:write")
    if not can_replay(projects.evaluations, agent, evaluation):
        raise Invalid(NO_TARGET, code="no_target")
    exploration.evaluation_id = None if exploration.project_id else evaluation.id
    return exploration


def _drafts(
    projects: Projects, exploration: Exploration, given: Sequence[NewCandidate], scrubber: Scrubber | None = None
) -> list[StoredCandidate]:
    sent = json.dumps(
        [each.model_dump(exclude_unset=True) for each in given], ensure_ascii=False, separators=(",", ":")
    )
    if len(sent.encode(errors="replace")) > LARGEST_JSON:
        raise Invalid("One call takes at most 2 MiB of candidates. Send fewer.", code="candidates_too_large")
    scrubber = scrubber or projects.platform.vault.scrubber(exploration.tenant_id)
    drafts, problems = [], []
    for number, new in enumerate(given, 1):
        try:
            drafts.append(drafted(new, scrubber, exploration.recording_id))
        except Invalid as problem:
            problems.append(f"Candidate {number}: {problem.message}" if len(given) > 1 else problem.message)
    if problems:
        raise Invalid(" ".join(problems[:5]), errors=problems)
    tools = tool_names(projects, exploration)
    for draft in drafts:
        give_verdict(draft, tools)
    return drafts


def _append(session: Session, exploration: Exploration, drafts: Sequence[StoredCandidate]) -> list[CandidateRow]:
    last = session.scalar(select(func.max(StoredCandidate.id)).where(StoredCandidate.exploration_id == exploration.id))
    for number, draft in enumerate(drafts, (last or 0) + 1):
        draft.exploration_id, draft.id = exploration.id, number
    session.add_all(drafts)
    session.flush()
    check_room(session, exploration.id)
    return [candidate_row(exploration, draft) for draft in drafts]
