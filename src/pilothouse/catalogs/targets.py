"""Which agent and which project a product is about."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.catalogs.models import StoredProduct
from pilothouse.evaluations.records import evaluated_agents
from pilothouse.evaluations.schemas import EvaluatedAgent
from pilothouse.projects.models import Project


class Roster:
    def __init__(self, session: Session) -> None:
        self._agents = evaluated_agents(session)
        self._projects = session.scalars(select(Project)).all()

    def named(self, name: str | None) -> EvaluatedAgent | None:
        """By name, then slug, then name in any letter case. Between two equal matches it does not guess."""
        if not name:
            return None
        agents = self._agents.values()
        for matches in (
            [agent for agent in agents if agent.name == name],
            [agent for agent in agents if agent.slug == name],
            [agent for agent in agents if agent.name.casefold() == name.casefold()],
        ):
            runnable = [agent for agent in matches if agent.status not in ("observed", "archived")]
            if len(best := runnable or matches) == 1:
                return best[0]
        return None

    def of(self, product: StoredProduct) -> EvaluatedAgent | None:
        """An agent that was made after the import is found too."""
        return self._agents.get(product.agent_id or "") or self.named(product.document.get("agent"))

    def project_of(self, product: StoredProduct) -> Project | None:
        """By `project`, an id or a name, or else by `repository`. Between two equal matches it does not guess."""
        name, repository = product.document.get("project"), product.document.get("repository")
        if name:
            exact = [each for each in self._projects if name in (each.id, each.name)]
            found = exact or [each for each in self._projects if each.name.casefold() == name.casefold()]
        else:
            found = [each for each in self._projects if each.repository.casefold() == (repository or "").casefold()]
        return found[0] if len(found) == 1 else None
