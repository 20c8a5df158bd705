"""The commands' HTTP client of a console."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from pilothouse.cli.credentials import Credentials, credentials_for, local_url, operator_token, variable
from pilothouse.cli.exits import BadCommand, CommandError, ExitCode
from pilothouse.core.version import __version__

if TYPE_CHECKING:
    from httpx2 import BaseTransport, Response

# The paths that take the ingest key.
COLLECTORS = ("/v1/traces", "/v1/metrics", "/api/traces", "/api/evaluation_reports")
CONNECT_SECONDS, REPLY_SECONDS = 10, 300
FIRST_WAIT, LONGEST_WAIT = 0.5, 60
LARGEST_PAGE = 500
UNEXPECTED_REPLY = "unexpected_reply"


class Client:
    """Each call gives the reply's JSON, or raises a `CommandError` with the console's message and the exit code."""

    def __init__(self, credentials: Credentials, transport: "BaseTransport | None" = None) -> None:
        import httpx2

        self.url, self._credentials, self.is_in_process = credentials.url, credentials, transport is not None
        self._http = httpx2.Client(
            base_url=self.url,
            headers={"User-Agent": f"pilothouse/{__version__}"},
            timeout=httpx2.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            transport=transport,
            # A proxy must not see plain HTTP with a key in it, and plain HTTP needs no certificates loaded.
            trust_env=not credentials.is_near,
            verify=self.url.startswith("https:"),
        )

    def get(self, path: str, **query: Any) -> Any:
        return self.json_of(self.request("GET", path, query=query))

    def pages(self, path: str, name: str, size_name: str, most: int, **query: Any) -> dict[str, Any]:
        """Up to so many rows of the list called `name`, following `next_before`."""
        rows: list[Any] = []
        while True:
            page = self.get(path, **query, **{size_name: min(most - len(rows), LARGEST_PAGE)})
            rows += page[name]
            query["before"] = page["next_before"]
            if query["before"] is None or len(rows) >= most:
                return {**page, name: rows}

    def post(self, path: str, body: Any = None) -> Any:
        return self.json_of(self.request("POST", path, body))

    def put(self, path: str, body: Any) -> Any:
        return self.json_of(self.request("PUT", path, body))

    def patch(self, path: str, body: Any) -> Any:
        return self.json_of(self.request("PATCH", path, body))

    def delete(self, path: str) -> None:
        self.request("DELETE", path)

    def request(self, method: str, path: str, body: Any = None, query: dict[str, Any] | None = None) -> "Response":
        """For a reply that is not JSON. A query's None values are left out. A body of bytes is JSON already."""
        with self.stream(method, path, body, query) as reply:
            reply.read()
        return reply

    @contextmanager
    def stream(
        self, method: str, path: str, body: Any = None, query: dict[str, Any] | None = None
    ) -> Iterator["Response"]:
        """For a reply that may not fit in memory."""
        import httpx2

        params = {name: value for name, value in (query or {}).items() if value is not None}
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        keys = self._credentials
        key = (method == "POST" and path in COLLECTORS and keys.ingest_key) or keys.api_key

        def send(key: str | None) -> "Response":
            headers = _bearer(key) | ({} if content is None else {"Content-Type": "application/json"})
            request = self._http.build_request(method, path, content=content, params=params, headers=headers)
            reply = self._http.send(request, stream=True)
            if not reply.is_success:
                reply.read()
            return reply

        try:
            reply = send(key)
            if not key and reply.status_code in (401, 403) and (key := self._operator_token()):
                reply = send(key)
            with closing(reply):
                if not reply.is_success:
                    raise self._refusal(reply, has_key=bool(key))
                yield reply
        except httpx2.RequestError as error:
            advice = "Start one with `pilothouse serve`, or name" if self.url == local_url() else "Check"
            reason = str(error).rpartition("] ")[2].rstrip(".") or type(error).__name__
            message = f"Cannot reach a console at {self.url}: {reason}. {advice} its address (--url, PILOTHOUSE_URL)."
            raise CommandError(message, code="unreachable") from None

    def act_as_operator(self) -> None:
        """For a command whose replies are whole only with `run_commands`, and which would not be refused without."""
        self._credentials.api_key = self._credentials.api_key or self._operator_token()

    def _operator_token(self) -> str | None:
        """It reaches the machine, so it is sent only once a local console has refused to do without."""
        is_local = self._credentials.is_near and _object_in(self._http.get("/api/console")).get("mode") == "local"
        return operator_token() if is_local else None

    def close(self) -> None:
        self._http.close()

    def json_of(self, reply: "Response") -> Any:
        if reply.status_code == 204:
            return None
        if answer := _object_in(reply):
            return answer
        raise self._refusal(reply)

    def _refusal(self, reply: "Response", has_key: bool = True) -> CommandError:
        answer, status = _object_in(reply), reply.status_code
        message, code, exit_code = answer.get("error"), answer.get("code"), ExitCode.REQUEST_FAILED
        if reply.is_redirect:
            place = reply.headers.get("location", "elsewhere").partition("?")[0]
            message, code = f"{self.url} redirects to {place}. Give the console's own address.", "redirected"
        elif not (isinstance(message, str) and isinstance(code, str)):
            message = f"{self.url} answered {status}, and not as a console does. Check the address and its prefix."
            code = UNEXPECTED_REPLY
        elif status == 401 and not has_key:
            message = f"{self.url} needs a key. Run `pilothouse login --url {self.url}`, or set PILOTHOUSE_API_KEY."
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
def connect(url: str | None = None, app: str | None = None, profile: str | None = None) -> Iterator[Client]:
    """To the console that the flags name, or else the variables, or else the profile, or else the local one."""
    if app and (url or profile):
        raise BadCommand(f"Give {'--url' if url else '--profile'} or --app, not both.")
    if app := app or (None if url or profile or variable("URL") else variable("APP")):
        from pilothouse.cli.in_process import transport_to

        with transport_to(app) as (address, transport):
            yield Client(Credentials(address), transport)
        return
    with closing(Client(credentials_for(url, profile))) as client:
        yield client


def may_pass(error: CommandError) -> bool:
    """A network error, a garbled reply, 408, 429 or 5xx."""
    is_garbled = error.code == UNEXPECTED_REPLY and error.status < 300
    return (is_garbled or error.status in (408, 429) or error.status >= 500) and error.status != 501


def patiently(call: Callable[[], Any], *, attempts: int) -> Any:
    """For a call that may be made twice. It tries again after a failure that may pass."""
    for attempt in range(attempts - 1):
        try:
            return call()
        except CommandError as error:
            if not may_pass(error):
                raise
            time.sleep(min(error.retry_after or FIRST_WAIT * 2**attempt, LONGEST_WAIT))
    return call()


def segment(text: str) -> str:
    """A user's text as one part of a path."""
    return quote(text, safe="").replace(".", "%2E")


def _bearer(key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def _object_in(reply: "Response") -> dict[str, Any]:
    try:
        answer = reply.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
