"""An agent that is a plain function. It is one step, and so never runs twice unless it stopped to ask."""

import inspect
import math
from functools import partial
from typing import Any

from pilothouse.runs.engine.calls import Handling
from pilothouse.runs.engine.results import as_text
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.errors import REFUSED, RunFailure
from pilothouse.runs.tools.context import ToolContext


class Driver:
    def __init__(self, segment: Segment) -> None:
        self._segment = segment
        self._function = segment.runs.declarations.agents[str(segment.journal.plan.declared_slug)].runner

    async def drive(self) -> str | None:
        segment = self._segment
        handling = Handling(invoke=self._invoke, repeatable=False, approval=False, timeout_seconds=math.inf)
        ended = await segment.calls.settle(segment.journal.call("agent"), handling)
        if ended is None:
            return None
        if ended.error is not None:
            codes = {"declined": "declined", "unknown": "cut_off", REFUSED: REFUSED}
            raise RunFailure(ended.error, codes.get(ended.reason or "", "agent_error"))
        output = as_text(
            ended.value["output"] if isinstance(ended.value, dict) and "output" in ended.value else ended.value
        )
        segment.recorder.say("assistant", output, tool_result=ended.value if isinstance(ended.value, dict) else None)
        return output

    async def _invoke(self, context: ToolContext) -> Any:
        turns = [
            {
                "role": message["role"],
                "content": "\n\n".join(p["content"] for p in message["parts"] if p["type"] == "text"),
            }
            for message in self._segment.messages
        ]
        wanted = list(inspect.signature(self._function).parameters)[1:]
        offered: dict[str, Any] = {"messages": turns, "ctx": context}
        if (run := self._segment.run).provider != "python":
            offered["model"] = run.model
        extras = {name: value for name, value in offered.items() if name in wanted}
        return await self._segment.runs.host.call(partial(self._function, turns[-1]["content"], **extras))
