"""Reading agents and their versions."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from pilothouse.access.grants import Scope
from pilothouse.agents.records import find_agent_by_name, require_reading
from pilothouse.agents.schemas import AgentDetail, AgentStatus, DeclaredAs, VersionQuery, VersionRow
from pilothouse.agents.versions import versions_of
from pilothouse.core.errors import NotFound
from pilothouse.core.text import Text
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import Limit, page_of
from pilothouse.mcp.operations.parts import (
    PAGE_TEXT,
    ROOM,
    Json,
    Offset,
    PartPage,
    PartPath,
    fitting,
    opening,
    read_part,
    size_of,
)
from pilothouse.metrics.agents.cards import list_cards
from pilothouse.metrics.agents.schemas import CardQuery, CardSort

AgentReference = Annotated[Text, Field(min_length=1, max_length=200, description="Its slug or id")]
VersionNumber = Annotated[int, Field(ge=1, le=2**31 - 2)]
_READING: tuple[Scope, ...] = ("traces:read", "runs:read")


class AgentSearch(Arguments):
    q: Text = Field("", max_length=2_000, description="Words in the name, slug, description, service or model")
    status: AgentStatus | None = None
    sort: CardSort = "recent"
    limit: Limit = 50
    offset: Offset = 0


class AgentFacts(Answer):
    id: str
    slug: str
    name: str
    description: str | None
    status: AgentStatus
    provider: str
    model: str
    version_number: int
    declared_as: DeclaredAs | None = Field(description="Set if code declares it")
    service_name: str | None


class Stats(Answer):
    window_days: int
    runs: int
    failed_runs: int
    avg_duration_ms: float | None
    cost: float | None
    eval_score: float | None


class ListedAgent(AgentFacts):
    stats: Stats


class AgentList(Answer):
    agents: list[ListedAgent]
    total: int
    next_offset: int | None


def list_agents(call: Call, wanted: AgentSearch) -> AgentList:
    query = CardQuery(q=wanted.q, status=wanted.status, sort=wanted.sort)
    cards = list_cards(call.evaluations.traces, call.caller, query).agents
    rows = [ListedAgent.model_validate(card) for card in cards[wanted.offset :][: wanted.limit]]
    agents, next_offset = page_of(rows, wanted.offset, len(cards))
    return AgentList(agents=agents, total=len(cards), next_offset=next_offset)


class AgentChoice(Arguments):
    agent: AgentReference
    version: VersionNumber | None = Field(None, description="Read it as it was at this version")
    part: PartPath | None = Field(None, description="Read one part in pages: instructions, action_prompts.0.prompt")
    offset: Offset = 0


class ShownAgent(AgentFacts):
    url: str
    instructions: str | None
    action_prompts: list[Json]
    tools: list[str]
    approval_required_tools: list[str]
    mcp_servers: list[Any]
    settings: Json = Field(alias="model_config")
    response_format: Json
    checkpoints: list[Json]
    limits: Json


class AgentReading(Answer):
    agent: ShownAgent | None = None
    page: PartPage | None = None
    how_to_change: str | None = None
    more: str | None = Field(None, description="How to read what is left out")


def get_agent(call: Call, wanted: AgentChoice) -> AgentReading:
    require_reading(call.caller)
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        record = find_agent_by_name(session, wanted.agent)
        detail = AgentDetail.model_validate(record)
        agent = detail.model_dump(mode="json", by_alias=True)
        if wanted.version:
            found = versions_of(session, record, VersionQuery(limit=1, before=wanted.version + 1)).versions
            if not found or found[0].version_number != wanted.version:
                raise NotFound(f"This agent has no version {wanted.version}. agents_versions lists those that it has.")
            agent |= found[0].snapshot | {"version_number": wanted.version}
    if wanted.part or wanted.offset:
        return AgentReading(page=read_part(call, agent, wanted.part or "instructions", wanted.offset))
    more = None
    if instructions := agent.pop("instructions"):
        instructions, rest = opening(call, instructions, max(ROOM - size_of(agent), 1000))
        more = rest and f'The instructions go on. Read the rest with part "instructions" and offset {rest}.'
    shown = ShownAgent(**agent, instructions=instructions, url=f"{call.base_url}/agents/{detail.id}")
    return AgentReading(agent=shown, how_to_change=how_to_change(detail), more=more or None)


def how_to_change(agent: AgentDetail) -> str:
    if agent.declared_as:
        return f"{agent.name} is declared in code. Edit its console.add_agent(...) call, and restart that app."
    if agent.status == "observed":
        home = f"the service {agent.service_name}" if agent.service_name else "the program that sends them"
        return f"{agent.name} is known only from its traces. Edit its code in {home}."
    return "Call agents_update."


class VersionChoice(Arguments):
    agent: AgentReference
    limit: Limit = 10
    before: VersionNumber | None = Field(None, description="The `next_before` of the page before")


class LineChanges(BaseModel):
    removed: list[str]
    added: list[str]


class ListedVersion(BaseModel):
    version_number: int
    change_summary: str
    created_by: str | None
    created_at: datetime
    is_latest: bool
    release_digest: str | None
    diff: dict[str, Json] = Field(description="Each field's `from` and `to`. For instructions, see instruction_lines")
    instruction_lines: LineChanges | None


class Versions(Answer):
    versions: list[ListedVersion]
    next_before: int | None


def list_versions(call: Call, wanted: VersionChoice) -> Versions:
    require_reading(call.caller)
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        query = VersionQuery(limit=wanted.limit, before=wanted.before)
        found = versions_of(session, find_agent_by_name(session, wanted.agent), query)
    rows = fitting(map(_listed, found.versions), ROOM) or list(map(_listed, found.versions[:1]))
    next_before = rows[-1]["version_number"] if len(rows) < len(found.versions) else found.next_before
    return Versions.model_validate({"versions": rows, "next_before": next_before})


def _listed(version: VersionRow) -> Json:
    """Long instructions are cut before the place where they differ, so only the lines that do are given."""
    row = version.model_dump(mode="json", by_alias=True, include=set(ListedVersion.model_fields))
    if not (change := row["diff"].pop("instructions", None)):
        return row | {"instruction_lines": None}
    before, after = (dict.fromkeys((change[side] or "").splitlines()) for side in ("from", "to"))
    removed, added = [line for line in before if line not in after], [line for line in after if line not in before]
    return row | {"instruction_lines": {"removed": removed, "added": added}}


OPERATIONS = [
    Operation(
        name="agents_list",
        title="List agents",
        description="Find an agent's slug, and see each one's model and its runs, failures and cost in 30 days.",
        arguments=AgentSearch,
        answer=AgentList,
        perform=list_agents,
        scopes=_READING,
        read_only=True,
    ),
    Operation(
        name="agents_get",
        title="Read an agent",
        description="Read an agent's instructions, model and tools, and learn where it is changed. Call it before "
        "agents_update.",
        arguments=AgentChoice,
        answer=AgentReading,
        perform=get_agent,
        scopes=_READING,
        read_only=True,
        whole=("instructions", PAGE_TEXT),
    ),
    Operation(
        name="agents_versions",
        title="List an agent's versions",
        description="See what changed in an agent and when, newest first. Read one version whole with agents_get.",
        arguments=VersionChoice,
        answer=Versions,
        perform=list_versions,
        scopes=_READING,
        read_only=True,
    ),
]
