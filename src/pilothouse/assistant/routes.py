from fastapi import APIRouter, Depends

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.assistant import availability
from pilothouse.assistant.schemas import AssistantAnswer, AssistantQuestion, AssistantSetup


async def _where_enabled(platform: PlatformDep, _: CallerDep) -> None:
    availability.require_enabled(platform)


router = APIRouter(prefix="/api/dashboard_assistant", tags=["Ask Pilothouse"], dependencies=[Depends(_where_enabled)])


@router.get("")
def get_assistant(platform: PlatformDep, caller: CallerDep) -> AssistantSetup:
    return availability.read_setup(platform, caller)


@router.post("")
async def ask_assistant(question: AssistantQuestion) -> AssistantAnswer:
    """Answers from what the caller may read. It changes nothing, and keeps nothing."""
    raise NotImplementedError
