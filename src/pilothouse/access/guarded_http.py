"""The network guard as an httpx2 transport. Each request of a chain of redirects comes through it anew."""

import ssl
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import anyio
import httpcore2
import httpx2

from pilothouse.access.network import MARK_HEADER, AddressRefused, Guard, port_of


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class _CheckedConnections(httpcore2.AnyIOBackend):
    """The pool goes on thinking in names, so TLS still checks the certificate against the name."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            with anyio.fail_after(timeout):
                *first, last = await self._guard.addresses_of(host, port)
                for address in first:
                    # Half the time each, so that a dead IPv6 route leaves some for the next address.
                    with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                        return await super().connect_tcp(address, port, timeout and timeout / 2)
                return await super().connect_tcp(last, port)
        except TimeoutError as error:
            raise httpcore2.ConnectTimeout(f"{host} did not answer in time.") from error
        except OSError as error:
            raise httpcore2.ConnectError(str(error)) from error


class GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, guard: Guard, *, mark: bool) -> None:
        # The parent's own pool is never made. Should httpx2 rename this one, requests fail and none goes unchecked.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=_tls(),
            max_connections=1000,
            max_keepalive_connections=200,
            keepalive_expiry=5,
            network_backend=_CheckedConnections(guard),
        )
        self._guard, self._mark = guard, mark

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            port = port_of(request.url.scheme, request.url.port)
            if self._mark and self._guard.allows_privately(request.url.raw_host.decode(), port):
                request = _marked(request)
            return await super().handle_async_request(request)
        except AddressRefused as refusal:
            raise httpx2.ConnectError(str(refusal), request=request) from refusal


def _marked(request: httpx2.Request) -> httpx2.Request:
    """A copy, since a redirect inherits the headers of the original."""
    headers = request.headers.copy()
    headers[MARK_HEADER] = "1"
    return httpx2.Request(
        request.method, request.url, headers=headers, stream=request.stream, extensions=request.extensions
    )
