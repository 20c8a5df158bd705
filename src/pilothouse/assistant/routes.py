import asyncio
import importlib
from collections.abc import Coroutine
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Request

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.assistant import availability
from pilothouse.assistant.schemas import AssistantAnswer, AssistantQuestion, AssistantSetup
from pilothouse.core.errors import BadRequest
from pilothouse.core.requests import base_url, is_wsgi
from pilothouse.projects.feature import ProjectsDep
from pilothouse.runs.feature import RunsDep


async def _where_enabled(platform: PlatformDep) -> None:
    availability.require_enabled(platform)


router = APIRouter(prefix="/api/dashboard_assistant", tags=["Ask Pilothouse"], dependencies=[Depends(_where_enabled)])


@router.get("")
def get_assistant(runs: RunsDep, caller: CallerDep) -> AssistantSetup:
    return availability.read_setup(runs, caller)


@router.post("")
async def ask_assistant(
    question: AssistantQuestion, request: Request, projects: ProjectsDep, caller: CallerDep
) -> AssistantAnswer:
    """Answers from what the caller may read. It changes nothing, and keeps nothing."""
    await to_thread.run_sync(importlib.import_module, "pilothouse.assistant.answering")
    from pilothouse.assistant.answering import answer

    work = answer(projects, caller, base_url(request, projects.platform.settings.public_url), question)
    # WSGI has no way to tell that a client has left.
    return await (work if is_wsgi(request) else _while_connected(request, work))


async def _while_connected(request: Request, work: Coroutine[Any, Any, AssistantAnswer]) -> AssistantAnswer:
    answering, leaving = asyncio.create_task(work), asyncio.create_task(_until_gone(request))
    try:
        await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        if answering.done():
            return answering.result()
        raise BadRequest("The connection closed before the answer was ready.")
    finally:
        answering.cancel()
        leaving.cancel()


async def _until_gone(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
