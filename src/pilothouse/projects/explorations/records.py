"""Finding and changing an exploration's rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import NotFound
from pilothouse.evaluations.models import Evaluation
from pilothouse.projects.evaluating.evaluation import evaluation_of
from pilothouse.projects.explorations.models import Exploration, StoredCandidate
from pilothouse.projects.records import find_project


def find_exploration(session: Session, exploration_id: str, *, lock: bool = False) -> Exploration:
    if found := session.get(Exploration, exploration_id, with_for_update=lock) if exploration_id.isalnum() else None:
        return found
    raise NotFound("There is no such exploration.")


def load_exploration(platform: Platform, tenant_id: str, exploration_id: str) -> Exploration:
    with platform.database.read(tenant_id) as session:
        return find_exploration(session, exploration_id)


def editable_exploration(platform: Platform, caller: Caller, exploration_id: str) -> Exploration:
    caller.require_scope("evals:write")
    exploration = load_exploration(platform, caller.tenant_id, exploration_id)
    caller.require("edit_evaluations", exploration, scope="evals:write")
    return exploration


def stored_candidates(session: Session, exploration_id: str) -> Sequence[StoredCandidate]:
    own = select(StoredCandidate).filter_by(exploration_id=exploration_id)
    return session.scalars(own.order_by(StoredCandidate.id)).all()


def receiving_evaluation(session: Session, exploration: Exploration) -> Evaluation | None:
    """None while its project has none on the agent that it evaluates."""
    if exploration.project_id is None:
        return session.get(Evaluation, exploration.evaluation_id)
    return evaluation_of(session, find_project(session, exploration.project_id))


def announce(platform: Platform, session: Session, exploration: Exploration) -> None:
    """After its walk, an exploration is in review for just as long as a candidate awaits a decision."""
    session.flush()
    if exploration.status in ("review", "closed"):
        waiting = select(StoredCandidate.id).filter_by(exploration_id=exploration.id, state="proposed")
        exploration.status = "review" if session.scalar(waiting.limit(1)) else "closed"
    platform.events.publish(exploration.tenant_id, "exploration", exploration.id, exploration.status, session=session)


@contextmanager
def changing(platform: Platform, tenant_id: str, exploration_id: str) -> Iterator[tuple[Session, Exploration]]:
    with platform.database.write(tenant_id) as session:
        exploration = find_exploration(session, exploration_id, lock=True)
        yield session, exploration
        announce(platform, session, exploration)
