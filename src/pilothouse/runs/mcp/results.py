"""A server's result as the agent loop takes it."""

from base64 import b64decode
from typing import Any

import mcp  # noqa: F401  Whole first, as another thread may be importing it too.
from mcp.types import CallToolResult, EmbeddedResource, ImageContent, ResourceLink, TextContent, TextResourceContents

from pilothouse.runs.tools.tool import ToolError, WithFiles
from pilothouse.telemetry.values import parsed


def value_of(result: CallToolResult) -> Any:
    text = "\n".join(_as_text(block) for block in result.content if not isinstance(block, ImageContent))
    if result.is_error:
        raise ToolError(text or "The tool failed without a message.")
    data = result.structured_content
    # Servers send a structured result twice, once as text.
    value = data if data is not None and (not text or parsed(text) == data) else text
    images = [(block.mime_type, b64decode(block.data)) for block in result.content if isinstance(block, ImageContent)]
    return WithFiles(value, images) if images else value


def _as_text(block: Any) -> str:
    if isinstance(block, TextContent):
        return block.text
    if isinstance(block, EmbeddedResource):
        file = block.resource
        return file.text if isinstance(file, TextResourceContents) else f"[The file {file.uri} is left out.]"
    if isinstance(block, ResourceLink):
        return f"{block.name}: {block.uri}"
    return f"[A file of type {block.mime_type} is left out.]"
