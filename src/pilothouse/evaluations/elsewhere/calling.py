"""One request to a target's HTTP endpoint."""

import time
from contextlib import aclosing, suppress
from typing import Any

import httpx2
import msgspec

from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import tenants_endpoint
from pilothouse.evaluations.elsewhere.targets import Address
from pilothouse.llm.clients import shared_http_client
from pilothouse.scoring.results import Replay
from pilothouse.scoring.targets import THROTTLING, replay_of

LARGEST_REPLY = 2 * 1024 * 1024
_QUOTED = 300


async def post(platform: Platform, address: Address, request: dict[str, Any], traceparent: str) -> Replay:
    client = shared_http_client(tenants_endpoint(platform, "", address.url, None))
    headers = httpx2.Headers(address.headers)
    # Not compressed, so that the limit on a reply's size is one on memory too.
    headers.update({"traceparent": traceparent, "content-type": "application/json", "accept-encoding": "identity"})
    content, began = msgspec.json.encode(request), time.perf_counter()
    try:
        async with client.stream("POST", address.url, content=content, headers=headers) as response:
            replay = _read(response, await _start_of(response))
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        replay = _unusable(f"The target could not be reached: {str(error) or 'the connection broke.'}")
    replay.duration_ms = round((time.perf_counter() - began) * 1000, 1)
    return replay


async def _start_of(response: httpx2.Response) -> bytes:
    body = bytearray()
    async with aclosing(response.aiter_raw()) as pieces:
        async for piece in pieces:
            body += piece
            if len(body) > LARGEST_REPLY:
                break
    return bytes(body)


def _read(response: httpx2.Response, body: bytes) -> Replay:
    status, quoted = response.status_code, body[:_QUOTED].decode(errors="replace").strip()
    if 300 <= status < 400:
        where = response.headers.get("location", "another address")[:_QUOTED]
        return _unusable(f"The target redirects to {where}. Redirects are not followed, so save that address.")
    if not response.is_success:
        error = f"The target answered with status {status}. {quoted}".strip()
        if status in THROTTLING:
            return Replay(error=error, metadata={"retry_after": _retry_after(response)})
        return _unusable(error) if status < 500 else Replay(error=error)
    if len(body) > LARGEST_REPLY:
        return _unusable(f"The target's reply is larger than {LARGEST_REPLY >> 20} MiB.")
    with suppress(ValueError, RecursionError, msgspec.DecodeError):
        if isinstance(answer := msgspec.json.decode(body.decode("utf-8-sig")), dict) and "output" in answer:
            return replay_of(answer)
    return _unusable(f'A target answers with JSON such as {{"output": "..."}}, and this one sent: {quoted}')


def _unusable(error: str) -> Replay:
    """The fault lies in how the target is set up, and not with the agent."""
    return Replay(error=error, metadata={"error_code": "bad_target"})


def _retry_after(response: httpx2.Response) -> float:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else 0.0
