"""Reading a page, and searching the web."""

import asyncio
import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

import msgspec

from pilothouse.core.settings import Settings
from pilothouse.runs.tools.tool import ToolError

if TYPE_CHECKING:
    from pilothouse.runs.toolbox.download import Download

MAX_PAGE_BYTES = 50_000
MAX_SEARCH_BYTES = 500_000
MAX_TOPICS = 5


class _Topic(msgspec.Struct, rename="pascal"):
    text: str = ""
    # A heading has no text of its own, and holds topics.
    topics: list["_Topic"] = []


class _InstantAnswer(msgspec.Struct, rename="pascal"):
    abstract_text: str = ""
    # An object for answers that only DuckDuckGo's own page can show.
    answer: Any = ""
    heading: str = ""
    related_topics: list[_Topic] = []


async def fetch(settings: Settings, url: str) -> dict[str, Any]:
    page = await _download(url.strip(), settings.allow_private_hosts, MAX_PAGE_BYTES)
    return {
        "url": page.url,
        "status": page.status,
        "content_type": page.content_type,
        "body": page.text,
        "truncated": page.truncated,
    }


async def search(settings: Settings, query: str) -> dict[str, Any]:
    if not query.strip():
        raise ToolError("The query is empty.")
    endpoint = urlsplit(settings.search_url)
    asked = urlencode({"q": query, "format": "json", "no_html": 1, "no_redirect": 1, "skip_disambig": 1})
    url = endpoint._replace(query="&".join(filter(None, [endpoint.query, asked]))).geturl()
    # The operator chose this host, so it may be a private one.
    page = await _download(url, [endpoint.netloc.rpartition("@")[2]], MAX_SEARCH_BYTES)
    if page.status >= 400:
        raise ToolError(f"The search service answered with status {page.status}.")
    try:
        found = msgspec.json.decode(page.text, type=_InstantAnswer)
    except msgspec.DecodeError:
        raise ToolError("The search service sent an answer that cannot be read.") from None
    topics = [each.text for topic in found.related_topics for each in (topic, *topic.topics) if each.text]
    return {
        "query": query,
        "abstract": found.abstract_text,
        "answer": found.answer if isinstance(found.answer, str) else "",
        "heading": found.heading,
        "related_topics": topics[:MAX_TOPICS],
    }


async def _download(url: str, allowed: Sequence[str], max_bytes: int) -> "Download":
    await asyncio.to_thread(importlib.import_module, "pilothouse.runs.toolbox.download")
    from pilothouse.runs.toolbox.download import download

    return await download(url, allowed, max_bytes)
