"""What an agent remembers: for its own two tools, and for the people who look after it."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.records import find_agent, require_editing
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.runs.models import Run
from pilothouse.runs.toolbox.models import Memory
from pilothouse.runs.toolbox.schemas import MemoryChange, MemoryEntry, MemoryList, MemoryQuery, NewMemory
from pilothouse.runs.tools.context import RunInfo

MAX_MEMORIES = 1000


def remember(
    platform: Platform, tenant_id: str, agent_id: str, new: NewMemory, run: RunInfo | None = None
) -> MemoryEntry:
    scrub = platform.vault.scrubber(tenant_id).scrub
    memory = Memory(agent_id=agent_id, content=scrub(new.content), category=scrub(new.category or "") or None)
    if run:
        memory.source_agent, memory.run_id = run.agent_name, run.id
    with platform.database.write(tenant_id) as session:
        find_agent(session, agent_id)
        if (session.scalar(select(func.count(Memory.id)).where(Memory.agent_id == agent_id)) or 0) >= MAX_MEMORIES:
            raise Invalid(
                f"This agent's memory is full, at {MAX_MEMORIES:,} entries. Delete some on its Tools tab.",
                code="memory_full",
            )
        memory.actor_id = session.scalar(select(Run.actor_id).where(Run.id == run.id)) if run else None
        session.add(memory)
        session.flush()
        platform.events.publish(tenant_id, "memory", agent_id, session=session)
    return MemoryEntry.model_validate(memory)


def recall(platform: Platform, tenant_id: str, agent_id: str, query: MemoryQuery) -> MemoryList:
    wanted = [Memory.agent_id == agent_id, *([Memory.category == query.category] if query.category else [])]
    with platform.database.read(tenant_id) as session:
        newest = session.scalars(select(Memory).where(*wanted).order_by(Memory.created_at.desc()).limit(query.limit))
        return MemoryList(
            memories=[MemoryEntry.model_validate(memory) for memory in newest],
            total=session.scalar(select(func.count(Memory.id)).where(*wanted)) or 0,
        )


def list_memories(platform: Platform, caller: Caller, agent_id: str, query: MemoryQuery) -> MemoryList:
    caller.require_scope("runs:read")
    with platform.database.read(caller.tenant_id) as session:
        find_agent(session, agent_id)
    return recall(platform, caller.tenant_id, agent_id, query)


def add_memory(platform: Platform, caller: Caller, agent_id: str, new: NewMemory) -> MemoryEntry:
    require_editing(platform, caller, agent_id)
    return remember(platform, caller.tenant_id, agent_id, new)


def change_memory(
    platform: Platform, caller: Caller, agent_id: str, memory_id: str, change: MemoryChange
) -> MemoryEntry:
    require_editing(platform, caller, agent_id)
    scrub = platform.vault.scrubber(caller.tenant_id).scrub
    with platform.database.write(caller.tenant_id) as session:
        memory = _memory(session, agent_id, memory_id)
        if change.content:
            memory.content = scrub(change.content)
        if "category" in change.model_fields_set:
            memory.category = scrub(change.category or "") or None
        session.flush()
        platform.events.publish(caller.tenant_id, "memory", agent_id, session=session)
        return MemoryEntry.model_validate(memory)


def delete_memory(platform: Platform, caller: Caller, agent_id: str, memory_id: str) -> None:
    require_editing(platform, caller, agent_id)
    with platform.database.write(caller.tenant_id) as session:
        session.delete(_memory(session, agent_id, memory_id))
        platform.events.publish(caller.tenant_id, "memory", agent_id, session=session)


def _memory(session: Session, agent_id: str, memory_id: str) -> Memory:
    memory = session.get(Memory, storable(memory_id))
    if memory is None or memory.agent_id != agent_id:
        raise NotFound("There is no such memory. It may have been deleted.")
    return memory
