"""The commands' HTTP client of a console."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from pilothouse.cli.exits import BadCommand, CommandError, ExitCode
from pilothouse.cli.options import DEFAULT_HOST, DEFAULT_PORT
from pilothouse.core.addresses import is_loopback
from pilothouse.core.version import __version__

if TYPE_CHECKING:
    from httpx2 import BaseTransport, Response

LOCAL_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
CONNECT_SECONDS, REPLY_SECONDS = 10, 300
FIRST_WAIT, LONGEST_WAIT = 0.5, 60
UNEXPECTED_REPLY = "unexpected_reply"


class Client:
    """Each call gives the reply's JSON, or raises a `CommandError` with the console's message and the exit code."""

    def __init__(self, url: str, api_key: str | None = None, transport: "BaseTransport | None" = None) -> None:
        import httpx2

        self.url, is_near = _checked(url)
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise CommandError("The API key holds a character that no key has. Copy it again.", ExitCode.NO_CREDENTIALS)
        self._has_key, self.is_in_process = bool(key), transport is not None
        self._http = httpx2.Client(
            base_url=self.url,
            headers={"User-Agent": f"pilothouse/{__version__}"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx2.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            transport=transport,
            # A proxy must not see plain HTTP with a key in it, and plain HTTP needs no certificates loaded.
            trust_env=not is_near,
            verify=self.url.startswith("https:"),
        )

    def get(self, path: str, **query: Any) -> Any:
        return self._json(self.request("GET", path, query=query))

    def post(self, path: str, body: Any = None) -> Any:
        return self._json(self.request("POST", path, body))

    def put(self, path: str, body: Any) -> Any:
        return self._json(self.request("PUT", path, body))

    def patch(self, path: str, body: Any) -> Any:
        return self._json(self.request("PATCH", path, body))

    def delete(self, path: str) -> None:
        self.request("DELETE", path)

    def request(self, method: str, path: str, body: Any = None, query: dict[str, Any] | None = None) -> "Response":
        """For a reply that is not JSON. A query's None values are left out."""
        import httpx2

        params = {name: value for name, value in (query or {}).items() if value is not None}
        try:
            reply = self._http.request(method, path, json=body, params=params)
        except httpx2.RequestError as error:
            advice = "Start one with `pilothouse serve`, or name" if self.url == LOCAL_URL else "Check"
            reason = str(error).rpartition("] ")[2].rstrip(".") or type(error).__name__
            message = f"Cannot reach a console at {self.url}: {reason}. {advice} its address (--url, PILOTHOUSE_URL)."
            raise CommandError(message, code="unreachable") from None
        if not reply.is_success:
            raise self._refusal(reply)
        return reply

    def close(self) -> None:
        self._http.close()

    def _json(self, reply: "Response") -> Any:
        if reply.status_code == 204:
            return None
        if answer := _object_in(reply):
            return answer
        raise self._refusal(reply)

    def _refusal(self, reply: "Response") -> CommandError:
        answer, status = _object_in(reply), reply.status_code
        message, code, exit_code = answer.get("error"), answer.get("code"), ExitCode.REQUEST_FAILED
        if reply.is_redirect:
            place = reply.headers.get("location", "elsewhere").partition("?")[0]
            message, code = f"{self.url} redirects to {place}. Give the console's own address.", "redirected"
        elif not (isinstance(message, str) and isinstance(code, str)):
            message = f"{self.url} answered {status}, and not as a console does. Check the address and its prefix."
            code = UNEXPECTED_REPLY
        elif status == 401 and not self._has_key:
            message = f"{self.url} needs a key. Set PILOTHOUSE_API_KEY; `pilothouse keys create` makes one."
            exit_code = ExitCode.NO_CREDENTIALS
        elif code == "side_effects":
            message = f"{message} Here, the flags are --stub-tools and --live-tools."
        elif status == 501 or code == "no_such_route":
            exit_code = ExitCode.NO_SUCH_FEATURE
        refusal = CommandError(str(message), exit_code, code=code)
        wait = reply.headers.get("retry-after", "")
        refusal.status, refusal.retry_after = status, int(wait) if wait.isdecimal() else None
        return refusal


@contextmanager
def connect(url: str | None = None, app: str | None = None) -> Iterator[Client]:
    """To the console that the flags name, or else the one that the variables do, or else the local one."""
    if url and app:
        raise BadCommand("Give --url or --app, not both.")
    if app := app or (None if url or os.environ.get("PILOTHOUSE_URL") else os.environ.get("PILOTHOUSE_APP")):
        from pilothouse.cli.in_process import transport_to

        with transport_to(app) as (address, transport):
            yield Client(address, transport=transport)
        return
    client = Client(url or os.environ.get("PILOTHOUSE_URL") or LOCAL_URL, os.environ.get("PILOTHOUSE_API_KEY"))
    try:
        yield client
    finally:
        client.close()


def patiently(call: Callable[[], Any], *, attempts: int) -> Any:
    """For a call that may be made twice. It tries again after a network error, a garbled reply, 408, 429 or 5xx."""
    for attempt in range(attempts - 1):
        try:
            return call()
        except CommandError as error:
            is_garbled = error.code == UNEXPECTED_REPLY and error.status < 300
            if not (is_garbled or error.status in (408, 429) or error.status >= 500) or error.status == 501:
                raise
            time.sleep(min(error.retry_after or FIRST_WAIT * 2**attempt, LONGEST_WAIT))
    return call()


def segment(text: str) -> str:
    """A user's text as one part of a path."""
    return quote(text, safe="").replace(".", "%2E")


def _checked(url: str) -> tuple[str, bool]:
    """The address, and whether it is this machine's."""
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and parts.port != 0 and url.strip().isprintable()
    except ValueError:
        is_address = False
    if not is_address or not parts.hostname or parts.username or parts.query or parts.fragment:
        raise BadCommand(f"Write the console's address as https://HOST, with its prefix if any, or as {LOCAL_URL}.")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise BadCommand(f"Use https:// for {parts.hostname}. Plain HTTP is only for this machine.")
    return parts.geturl().rstrip("/"), is_loopback(parts.hostname)


def _object_in(reply: "Response") -> dict[str, Any]:
    try:
        answer = reply.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
