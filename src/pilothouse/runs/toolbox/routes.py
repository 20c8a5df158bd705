from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.runs.toolbox import memory
from pilothouse.runs.toolbox.schemas import MemoryChange, MemoryList, MemoryQuery, MemoryReply, NewMemory

router = APIRouter(prefix="/api/agents/{agent_id}/memories", tags=["Memory"])


@router.get("")
def list_memories(
    platform: PlatformDep, caller: CallerDep, agent_id: str, query: Annotated[MemoryQuery, Query()]
) -> MemoryList:
    return memory.list_memories(platform, caller, agent_id, query)


@router.post("", status_code=201)
def add_memory(platform: PlatformDep, caller: CallerDep, agent_id: str, new: NewMemory) -> MemoryReply:
    return MemoryReply(memory=memory.add_memory(platform, caller, agent_id, new))


@router.patch("/{memory_id}")
def change_memory(
    platform: PlatformDep, caller: CallerDep, agent_id: str, memory_id: str, change: MemoryChange
) -> MemoryReply:
    return MemoryReply(memory=memory.change_memory(platform, caller, agent_id, memory_id, change))


@router.delete("/{memory_id}", status_code=204)
def delete_memory(platform: PlatformDep, caller: CallerDep, agent_id: str, memory_id: str) -> None:
    memory.delete_memory(platform, caller, agent_id, memory_id)
