"""One GET through the network guard, bounded in size, time and redirects."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing, suppress
from typing import NamedTuple

import httpx2

from pilothouse.access.network import guarded_transport
from pilothouse.core.version import __version__
from pilothouse.runs.tools.tool import ToolError

MAX_REDIRECTS = 3
STEP_SECONDS = 5
WHOLE_SECONDS = 15
# httpx2 inflates gzip a piece at a time, so a small body that inflates to gigabytes is cut off like any other.
HEADERS = {"User-Agent": f"Pilothouse/{__version__}", "Accept-Encoding": "gzip"}

# Here, since this module is imported in a thread: the first transport loads the certificates.
guarded_transport(())


class Download(NamedTuple):
    url: str
    status: int
    content_type: str | None
    text: str
    truncated: bool


async def download(url: str, allowed: Sequence[str], max_bytes: int) -> Download:
    deadline = asyncio.get_running_loop().time() + WHOLE_SECONDS
    # A client for each call, so that no cookie outlives it.
    client = httpx2.AsyncClient(
        transport=guarded_transport(allowed), headers=HEADERS, timeout=STEP_SECONDS, trust_env=False
    )
    try:
        async with client:
            async with asyncio.timeout_at(deadline):
                response = await _after_redirects(client, url)
            async with aclosing(response):
                body, whole = await _start_of(response, max_bytes, deadline)
    except (TimeoutError, httpx2.TimeoutException):
        raise ToolError("The server did not answer in time.") from None
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise ToolError(f"That is not a valid address: {error}") from None
    except httpx2.HTTPError as error:
        raise ToolError(f"The request failed: {str(error) or 'the connection broke.'}") from None
    text = body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff")
    return Download(str(response.url), response.status_code, response.headers.get("content-type"), text, not whole)


async def _after_redirects(client: httpx2.AsyncClient, url: str) -> httpx2.Response:
    """The client would follow them itself, but only after reading each one's body, however long."""
    if not httpx2.URL(url).host:
        raise ToolError("Give a whole http or https address, such as https://example.com/page.")
    request = client.build_request("GET", url)
    for _ in range(MAX_REDIRECTS + 1):
        response = await client.send(request, stream=True)
        if response.next_request is None:
            return response
        await response.aclose()
        request = response.next_request
    raise ToolError(f"The address redirects more than {MAX_REDIRECTS} times.")


async def _start_of(response: httpx2.Response, max_bytes: int, deadline: float) -> tuple[bytes, bool]:
    """What came in time, and whether that is all."""
    # Layers of compression can take hours to give their first byte, and no deadline interrupts that.
    if len(response.headers.get_list("content-encoding", split_commas=True)) > 1:
        raise ToolError("The page is compressed more than once, so it is not read.")
    body = bytearray()
    with suppress(TimeoutError, httpx2.ReadTimeout):
        async with asyncio.timeout_at(deadline), aclosing(response.aiter_bytes()) as pieces:
            async for piece in pieces:
                body += piece
                if len(body) > max_bytes:
                    return bytes(body[:max_bytes]), False
            return bytes(body), True
    if not body:
        raise TimeoutError
    return bytes(body), False
