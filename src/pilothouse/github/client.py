"""GitHub's REST API, with one token."""

import math
import os
import time
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from pilothouse.core.errors import PilothouseError
from pilothouse.core.settings import Settings
from pilothouse.github.hosts import api_url, host_of

if TYPE_CHECKING:
    from httpx2 import Client, Response

JSON = "application/vnd.github+json"
PAGE_SIZE = 100
LONGEST_WAIT = 5  # Seconds. A limit that lasts longer is reported.
ATTEMPTS = 3


class GitHubError(PilothouseError):
    """`github_status` is None if GitHub did not answer, and 429 for every kind of rate limit."""

    status, code = 502, "github_error"

    def __init__(self, message: str, github_status: int | None = None, github_message: str = "") -> None:
        super().__init__(message)
        self.github_status = github_status
        self.github_message = github_message


class GitHubRateLimited(GitHubError):
    status, code = 429, "github_rate_limited"

    def __init__(self, seconds: int) -> None:
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 90 else f"{seconds} seconds"
        super().__init__(f"GitHub's rate limit is used up. Try again in {wait}.", 429)
        self.retry_after, self.headers["Retry-After"] = seconds, str(seconds)


@dataclass(frozen=True)
class GitHub:
    settings: Settings = field(repr=False)
    token: str | None = field(default=None, repr=False)

    def get(self, path: str, **params: str | int) -> Any:
        return self.parsed(self.send("GET", path, params=params or None))

    def post(self, path: str, json: object = None) -> Any:
        return self.parsed(self.send("POST", path, json=json))

    def patch(self, path: str, json: object) -> Any:
        return self.parsed(self.send("PATCH", path, json=json))

    def pages(self, path: str, key: str | None = None, *, most: int, **params: str) -> tuple[list[Any], bool]:
        """Up to `most` items, and whether there are more. `key` names the list where a page is an object."""
        items: list[Any] = []
        for page in range(1, math.ceil(most / PAGE_SIZE) + 1):
            reply = self.send("GET", path, params=params | {"per_page": PAGE_SIZE, "page": page})
            items += self.parsed(reply)[key] if key else self.parsed(reply)
            if "next" not in reply.links:
                return items[:most], len(items) > most
        return items[:most], True

    def send(self, method: str, path: str, *, accept: str = JSON, **options: Any) -> "Response":
        return self.send_to(method, api_url(self.settings) + path, accept=accept, **options)

    def send_to(self, method: str, url: str, *, accept: str, **options: Any) -> "Response":
        import httpx2

        headers = {"Accept": accept, "X-GitHub-Api-Version": "2022-11-28", "User-Agent": "Pilothouse"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                reply = _http(os.getpid()).request(method, url, headers=headers, **options)
            except httpx2.HTTPError as error:
                raise GitHubError(f"{host_of(self.settings)} could not be reached: {error}") from None
            if (wait := _limited_for(reply)) is None:
                break
            if wait > LONGEST_WAIT or not attempts_left:
                raise GitHubRateLimited(wait)
            time.sleep(wait)
        if not reply.is_success:
            said = _message_of(reply)
            advice = " Connect GitHub again under Settings → Integrations." if reply.status_code == 401 else ""
            raise GitHubError(f"GitHub answered {reply.status_code}: {said}{advice}", reply.status_code, said)
        return reply

    def parsed(self, reply: "Response") -> Any:
        try:
            return reply.json()
        except ValueError:
            where = api_url(self.settings)
            raise GitHubError(f"{where} did not answer as GitHub's API does. Check github_api_url.") from None


@cache
def _http(process_id: int) -> "Client":
    """Tenants share its connections, so it keeps no cookie. It drops the token at a redirect to another host."""
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    return httpx2.Client(timeout=30, follow_redirects=True, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


def _limited_for(reply: "Response") -> int | None:
    if reply.status_code not in (403, 429):
        return None
    after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return max(1, int(after))
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1, math.ceil(int(reset) - time.time()))
    return 60 if reply.status_code == 429 or "rate limit" in reply.text.lower() else None


def _message_of(reply: "Response") -> str:
    try:
        body = reply.json()
        details = [each.get("message") if isinstance(each, dict) else each for each in body.get("errors") or ()]
        return ". ".join(text.rstrip(".") for text in (body["message"], *details) if text)[:500] + "."
    except (ValueError, KeyError, AttributeError):
        return f"{reply.reason_phrase}."
