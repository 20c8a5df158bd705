"""Reading through the MCP server as a model would."""

import json

from pilothouse.mcp.operations.bounding import MOST_TOKENS, estimated_tokens
from tests.support.facade import attempt


def read(http, name, /, **arguments):
    """As `call`, and it checks the size of the whole reply."""
    result = attempt(http, name, **arguments)["result"]
    assert not result["isError"], result
    assert estimated_tokens(json.dumps(result, ensure_ascii=False, separators=",:").encode()) < MOST_TOKENS
    return result["structuredContent"]


def whole_part(http, name, /, offset=0, **arguments):
    """A text or a list, from all its pages."""
    pages = []
    while offset is not None:
        page = read(http, name, offset=offset, **arguments)["page"]
        pages.append(page)
        offset = page["next_offset"]
    if pages[0]["items"] is None:
        return "".join(page["part_text"] for page in pages)
    return [item for page in pages for item in page["items"]]
