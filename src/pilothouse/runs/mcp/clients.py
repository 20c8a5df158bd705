from collections.abc import Sequence
from typing import Any

from pilothouse.access.platform import Platform
from pilothouse.runs.tools.tool import Tool


class McpClients:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform

    async def tools_for(self, tenant_id: str, entries: Sequence[str | dict[str, Any]]) -> list[Tool]:
        if not entries:
            return []
        raise NotImplementedError

    async def close(self) -> None:
        pass
