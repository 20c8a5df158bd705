"""A model that follows a script, and streams as a real one does."""

import asyncio
import json
import re
from collections.abc import AsyncIterator

from pydantic_ai import ModelMessage
from pydantic_ai.models.function import AgentInfo, DeltaToolCall, DeltaToolCalls, FunctionModel

from pilothouse.app.demo.models import Call, Script
from pilothouse.llm.messages import to_plain


class ScriptedModel(FunctionModel):
    def __init__(self, name: str, script: Script, thinking_seconds: float, word_seconds: float = 0.012) -> None:
        async def stream(messages: list[ModelMessage], _: AgentInfo) -> AsyncIterator[str | DeltaToolCalls]:
            turn = await asyncio.to_thread(lambda: script(to_plain(messages)))
            await asyncio.sleep(thinking_seconds)
            if isinstance(turn, Call):
                yield {0: DeltaToolCall(turn.tool, json.dumps(turn.arguments))}
                return
            for word in re.findall(r"\s*\S+", turn):
                yield word
                await asyncio.sleep(word_seconds)

        super().__init__(stream_function=stream, model_name=name)

    @property
    def system(self) -> str:
        return "scripted"
