from pilothouse.access.platform import Platform
from pilothouse.runs.tools.tool import Toolset


def toolbox(platform: Platform) -> list[Toolset]:
    return []
