"""The official SDKs' clients. Each gets its endpoint's address and key, and nothing from the environment."""

import asyncio
import inspect
from collections.abc import Callable
from functools import cache, partial, wraps
from http.cookiejar import CookieJar, DefaultCookiePolicy
from ssl import SSLContext
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import httpx2

from pilothouse.llm.endpoints import Endpoint

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic
    from openai import AsyncOpenAI

NO_KEY = "not-needed"  # Given none, an SDK would send the environment's.
TIMEOUT = httpx2.Timeout(600, connect=10)
LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=200, keepalive_expiry=30)
SHORT_HISTORY = 8

_Pools = dict[Callable[[], httpx2.AsyncBaseTransport] | None, httpx2.AsyncClient]
_pools: WeakKeyDictionary[asyncio.AbstractEventLoop, _Pools] = WeakKeyDictionary()


@cache
def tls_context() -> SSLContext:
    return httpx2.create_ssl_context()


def new_http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    """It keeps no cookies, since tenants share it, and follows no redirect, which could take a key elsewhere."""
    return httpx2.AsyncClient(
        transport=endpoint.transport() if endpoint.transport else None,
        verify=tls_context(),
        timeout=TIMEOUT,
        limits=LIMITS,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def shared_http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    pools = _pools.setdefault(asyncio.get_running_loop(), {})
    if endpoint.transport not in pools:
        pools[endpoint.transport] = new_http_client(endpoint)
    return pools[endpoint.transport]


async def close_connections() -> None:
    for client in _pools.pop(asyncio.get_running_loop(), {}).values():
        await client.aclose()


def openai_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    client = AsyncOpenAI(
        base_url=endpoint.base_url, api_key=endpoint.api_key or NO_KEY, http_client=http, max_retries=0, timeout=TIMEOUT
    )
    if not (endpoint.from_environment and endpoint.provider == "openai"):
        client.organization = client.project = client.admin_api_key = None
        client._custom_headers = {}  # The SDK has no public way to leave out OPENAI_CUSTOM_HEADERS.
    return client


def anthropic_client(endpoint: Endpoint, http: httpx2.AsyncClient) -> "AsyncAnthropic":
    from anthropic import AsyncAnthropic

    client = AsyncAnthropic(
        base_url=endpoint.base_url,
        api_key=endpoint.api_key or NO_KEY,
        http_client=http,
        max_retries=0,
        timeout=TIMEOUT,
        open_telemetry=False,
    )
    if not endpoint.from_environment:
        client._custom_headers = {}  # Nor has this one, for ANTHROPIC_CUSTOM_HEADERS.
    return client


def bypass_instrumentation(resource: Any) -> None:
    """Some instrumentations wrap the SDK's class, and record each message whatever the context tells them."""
    resource.create = partial(inspect.unwrap(type(resource).create), resource)


def send_history_as_it_is(resource: Any, parameter: str) -> None:
    """OpenAI's SDK walks each message against its types. That doubles a long call's time and changes no plain JSON."""
    create = resource.create

    @wraps(create)
    def create_quickly(**options: Any) -> Any:
        history = options.get(parameter)
        if isinstance(history, list) and len(history) > SHORT_HISTORY and _is_plain_json(history):
            options |= {parameter: [], "extra_body": {parameter: history, **(options.get("extra_body") or {})}}
        return create(**options)

    resource.create = create_quickly


def _is_plain_json(value: object) -> bool:
    if type(value) is dict:
        return all(map(_is_plain_json, value.values()))
    if type(value) is list:
        return all(map(_is_plain_json, value))
    return value is None or type(value) in (str, int, float, bool)
