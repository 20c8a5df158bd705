"""An evaluation's run against a sandbox: whether the checkout has the agent, and what a replay then is."""

from collections.abc import Sequence

from pilothouse.agents.models import Agent
from pilothouse.agents.observed import UNKNOWN_MODEL
from pilothouse.agents.slugs import slug_of
from pilothouse.evaluations.running.tools import Offered
from pilothouse.runs.errors import SANDBOX_REFUSED, RunFailure
from pilothouse.runs.feature import Runs
from pilothouse.runs.sandboxed.protocol import DESCRIBE, AgentQuery, DescribedAgent
from pilothouse.runs.sandboxed.tools import marks_of
from pilothouse.sandboxes.models import KEY_PREFIX
from pilothouse.scoring.results import Candidate

# Beyond the agent's own time limit, so that it is the sandbox which says that it was reached.
SPARE_SECONDS = 30


def checkouts_agent(
    runs: Runs, agent: Agent, sandbox_id: str, candidates: Sequence[Candidate]
) -> DescribedAgent | None:
    """None if the checkout has no agent of this slug. It blocks, and raises RunFailure if that one cannot run."""
    served = runs.loop.wait_for(runs.runtimes.list_tools(agent.tenant_id, sandbox_id))
    slugs = {marks_of(tool).agent for tool in served}
    if (slug := next((each for each in _slugs_of(agent) if each in slugs), None)) is None:
        return None
    pairs = [(each.provider, each.model) for each in candidates if each.model != UNKNOWN_MODEL]
    query = AgentQuery(slug=slug, candidates=pairs)
    found = runs.loop.wait_for(runs.runtimes.ask(agent.tenant_id, sandbox_id, DESCRIBE, query, DescribedAgent))
    if lacking := " or ".join(found.lacking_providers):
        raise RunFailure(
            f"The checkout's own {agent.name} would run in the sandbox, which has no key for {lacking}. "
            "Start a sandbox that is lent that provider's key, or choose another model.",
            SANDBOX_REFUSED,
        )
    return found


def _slugs_of(agent: Agent) -> list[str]:
    """An observed agent's slug begins with its service's name, which its own code does not give it."""
    named = [slug_of(agent.agent_class_name)] if agent.status == "observed" and agent.agent_class_name else []
    return [agent.declared_slug or agent.slug, *named]


def its_tools(found: DescribedAgent, sandbox_id: str) -> list[Offered]:
    key = KEY_PREFIX + sandbox_id
    return [
        Offered(tool.name, tool.harmless, tool.capability, key if tool.is_the_apps else tool.server)
        for tool in found.tools or ()
    ]


def stand_in_for(found: DescribedAgent | None, agent: Agent) -> None:
    """Makes a detached record describe the checkout's agent, which needs nothing of this process's code."""
    if found is None:
        raise RunFailure(f"The sandbox no longer has an agent with the slug {agent.slug}.", SANDBOX_REFUSED)
    agent.instructions, agent.limits = found.instructions, {"max_seconds": found.max_seconds + SPARE_SECONDS}
    agent.tools, agent.mcp_servers, agent.declared_as, agent.declared_slug = [], [], None, found.slug
