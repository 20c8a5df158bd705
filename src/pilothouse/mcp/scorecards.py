"""`agent://<slug>`: each agent's scorecard, as a resource."""

from sqlalchemy import select

from pilothouse.agents.models import Agent
from pilothouse.agents.records import require_reading
from pilothouse.core.errors import Forbidden, NotFound
from pilothouse.core.text import storable
from pilothouse.mcp.operations.bounding import as_json
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.performing import shown
from pilothouse.mcp.results import Json
from pilothouse.metrics.agents.cards import WINDOW_DAYS, agent_page

SCHEME, JSON = "agent://", "application/json"
TEMPLATE = {
    "uriTemplate": SCHEME + "{slug}",
    "name": "scorecard",
    "description": f"An agent's runs, success rate, speed, cost and evaluation score over {WINDOW_DAYS} days",
    "mimeType": JSON,
}
_FIELDS = {"id", "name", "slug", "description", "status", "provider", "model", "stats"}


def listed(call: Call) -> list[Json]:
    try:
        require_reading(call.caller)
    except Forbidden:
        return []
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        agents = session.execute(select(Agent.slug, Agent.name).where(Agent.status != "archived").order_by(Agent.slug))
        rows = [
            {"uri": SCHEME + slug, "name": name, "description": f"The scorecard of {name}", "mimeType": JSON}
            for slug, name in agents
        ]
    return masked(call, rows)


def read(call: Call, uri: str) -> Json:
    require_reading(call.caller)
    slug = storable(uri.removeprefix(SCHEME).removesuffix("/"))
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        agent_id = session.scalar(select(Agent.id).where(Agent.slug == slug, Agent.status != "archived"))
    if agent_id is None or not uri.startswith(SCHEME):
        raise NotFound(f"Unknown resource. resources/list has each agent's, as {TEMPLATE['uriTemplate']}.")
    card = agent_page(call.evaluations.traces, call.caller, agent_id).agent.model_dump(mode="json", include=_FIELDS)
    return {"uri": uri, "mimeType": JSON, "text": as_json(shown(call, card)).decode()}
