"""One POST. With no client around the transport, no redirect is followed and no URL is logged."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pilothouse.access.network import AddressRefused
from pilothouse.access.reach import transport_for
from pilothouse.alerts.forms.outcome import Outcome
from pilothouse.core.settings import Settings
from pilothouse.core.version import __version__

if TYPE_CHECKING:
    import httpx2

TIMEOUT_SECONDS = 15
# They fault the message itself, which would hold up all that comes after it.
_FINAL = (400, 413, 422)
_QUOTED_BYTES = 4096


def post_json(settings: Settings, url: str, body: bytes, headers: Mapping[str, str]) -> Outcome:
    return asyncio.run(_post(settings, url, body, headers))


async def _post(settings: Settings, url: str, body: bytes, headers: Mapping[str, str]) -> Outcome:
    import httpx2

    headers = {**headers, "content-type": "application/json", "user-agent": f"Pilothouse/{__version__}"}
    limits = {"timeout": httpx2.Timeout(TIMEOUT_SECONDS).as_dict()}
    try:
        request = httpx2.Request("POST", url, content=body, headers=headers, extensions=limits)
        transport = transport_for(settings) or httpx2.AsyncHTTPTransport(proxy=_proxy_for(request.url))
        async with asyncio.timeout(TIMEOUT_SECONDS), transport:
            return await _outcome_of(await transport.handle_async_request(request))
    except (TimeoutError, httpx2.TimeoutException):
        return Outcome(f"The receiver did not answer within {TIMEOUT_SECONDS} seconds.")
    except (httpx2.InvalidURL, UnicodeError):
        return Outcome("The channel's URL is not valid. Enter it again.", is_final=True)
    except httpx2.HTTPError as error:
        if isinstance(error.__cause__, AddressRefused):
            return Outcome(str(error), is_final=True)
        return Outcome(f"The receiver could not be reached: {str(error) or type(error).__name__}")


def _proxy_for(url: "httpx2.URL") -> str | None:
    """A client would read the proxy variables, and a bare transport does not."""
    from urllib.request import getproxies, proxy_bypass

    proxy = None if proxy_bypass(url.netloc.decode()) else getproxies().get(url.scheme)
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


async def _outcome_of(reply: "httpx2.Response") -> Outcome:
    status = reply.status_code
    answered = f"The receiver answered {status}"
    if reply.is_success:
        return Outcome(f"{answered}.", is_delivered=True)
    if reply.is_redirect:
        return Outcome(f"{answered}, a redirect, which is not followed. Give the channel the final URL.")
    if status == 410:
        return Outcome(f"{answered}: it wants no more messages.", is_final=True, is_gone=True)
    reason = b""
    if "html" not in reply.headers.get("content-type", "") and "content-encoding" not in reply.headers:
        reason = await anext(reply.aiter_raw(_QUOTED_BYTES), b"")
    wait = reply.headers.get("retry-after", "")
    return Outcome(
        f"{answered}: {reason.decode(errors='replace')}" if reason.strip() else f"{answered}.",
        is_final=status in _FINAL,
        retry_after=int(wait[:9]) if wait.isdecimal() else 0,
    )
