from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.agents.schemas import Deleted
from pilothouse.evaluations.elsewhere import editing
from pilothouse.evaluations.elsewhere.schemas import AgentTargetReply, NewTarget, TargetQuestion, TargetTest
from pilothouse.evaluations.feature import EvaluationsDep

router = APIRouter(prefix="/api", tags=["Evaluations"])


@router.get("/agents/{agent_id}/target")
def get_agent_target(evaluations: EvaluationsDep, caller: CallerDep, agent_id: str) -> AgentTargetReply:
    return AgentTargetReply(target=editing.get_target(evaluations, caller, agent_id))


@router.put("/agents/{agent_id}/target")
def save_agent_target(
    evaluations: EvaluationsDep, caller: CallerDep, agent_id: str, new: NewTarget
) -> AgentTargetReply:
    return AgentTargetReply(target=editing.save_target(evaluations, caller, agent_id, new))


@router.delete("/agents/{agent_id}/target")
def remove_agent_target(evaluations: EvaluationsDep, caller: CallerDep, agent_id: str) -> Deleted:
    editing.remove_target(evaluations, caller, agent_id)
    return Deleted()


@router.post("/agents/{agent_id}/target/test")
async def try_agent_target(
    evaluations: EvaluationsDep, caller: CallerDep, agent_id: str, question: TargetQuestion | None = None
) -> TargetTest:
    return await editing.try_target(evaluations, caller, agent_id, question or TargetQuestion())
