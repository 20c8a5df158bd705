"""A model that follows a script, and streams as a real one does."""

import asyncio
import json
import re
from collections.abc import AsyncIterator

from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from pilothouse.app.demo.support.script import Call, answer
from pilothouse.llm.messages import to_plain

_THINKING_SECONDS, _WORD_SECONDS = 0.15, 0.012


class ScriptedModel(FunctionModel):
    def __init__(self, name: str) -> None:
        super().__init__(stream_function=_stream, model_name=name)

    @property
    def system(self) -> str:
        return "scripted"


def _next_turn(messages: list[ModelMessage]) -> Call | str:
    """It remembers nothing: the script starts again at each turn, and is given the results that it has had."""
    plain = to_plain(messages)
    asked_at = max((at for at, message in enumerate(plain) if message["role"] == "user"), default=0)
    script = answer([part["content"] for part in plain[asked_at]["parts"] if part["type"] == "text"])
    try:
        call = next(script)
        for message in plain[asked_at:]:
            if message["role"] == "tool":
                call = script.send(message["parts"][0]["response"])
    except StopIteration as end:
        return str(end.value)
    return call


async def _stream(messages: list[ModelMessage], _: AgentInfo) -> AsyncIterator[str | DeltaToolCalls]:
    turn = await asyncio.to_thread(_next_turn, messages)
    await asyncio.sleep(_THINKING_SECONDS)
    if isinstance(turn, Call):
        yield {0: DeltaToolCall(turn.tool, json.dumps(turn.arguments))}
        return
    for word in re.findall(r"\s*\S+", turn):
        yield word
        await asyncio.sleep(_WORD_SECONDS)
