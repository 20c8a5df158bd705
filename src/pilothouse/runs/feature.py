"""What a console holds of runs."""

from typing import Annotated

from fastapi import Depends, Request

from pilothouse.runs.loop import RunLoop
from pilothouse.runs.mcp.clients import McpClients
from pilothouse.runs.toolbox.toolsets import toolbox
from pilothouse.traces.feature import Traces


class Runs:
    """One for each process."""

    def __init__(self, traces: Traces) -> None:
        self.platform, self.traces = traces.platform, traces
        self.loop = RunLoop()
        self.mcp = McpClients(self.platform)
        self.toolsets = {toolset.name: toolset for toolset in toolbox(self.platform)}

    def close(self) -> None:
        self.loop.wait_for(self.mcp.close())
        self.loop.close()


async def _runs_of(request: Request) -> Runs:
    runs: Runs = request.app.state.runs
    return runs


RunsDep = Annotated[Runs, Depends(_runs_of)]
