"""For a dashboard's backend: starts a run, and issues and revokes grants to its browser."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict
from urllib.parse import quote

from pilothouse.core.errors import Overloaded, PilothouseError

if TYPE_CHECKING:
    from pilothouse.handoff.schemas import BrowserTool

# Issuing may first have to open a browser that was freed.
REQUEST_SECONDS = 90
POLL_SECONDS = 0.2


class IssuedGrant(TypedDict):
    """Ready to send to the operator's page as JSON."""

    access_id: str
    token: str
    expires_at: str
    run_id: str
    session_id: str
    allowed_tools: list[str]
    allowed_origins: list[str]
    max_fps: int
    embed_url: str
    sdk_url: str
    control_url: str
    stream_url: str
    frame_url: str
    transport: Literal["websocket", "polling"]


class BrowserAccess:
    """Its methods block. They raise `PilothouseError`, with the console's `status`, `code` and `message`."""

    def __init__(self, url: str, api_key: str | None = None) -> None:
        """`url` is the console's, with its prefix if it is mounted. A local console needs no key."""
        import httpx2

        if not url.strip().lower().startswith(("http://", "https://")):
            raise ValueError("url must be the console's http(s) address, such as http://127.0.0.1:4318")
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("api_key holds a character that no key has; copy it again")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._http = httpx2.Client(base_url=url.strip(), headers=headers, timeout=REQUEST_SECONDS)

    def start(self, agent_id: str, prompt: str) -> str:
        """Gives the run's id at once."""
        return str(self._call("POST", ["agents", agent_id, "execute"], {"prompt": prompt})["run"]["id"])

    def issue(
        self,
        run_id: str,
        *,
        allowed_tools: "Sequence[BrowserTool]" = ("status", "stream"),
        allowed_origins: Sequence[str] = (),
        expires_in: int = 900,
        max_fps: int = 15,
        wait: float = 30,
    ) -> IssuedGrant:
        """If the run has no browser yet, it waits up to `wait` seconds for one."""
        deadline = time.monotonic() + wait
        wanted = {
            "allowed_tools": allowed_tools,
            "allowed_origins": allowed_origins,
            "expires_in": expires_in,
            "max_fps": max_fps,
        }
        while True:
            try:
                grant: IssuedGrant = self._call("POST", ["runs", run_id, "browser-access"], wanted)
            except PilothouseError as error:
                if error.code != "BROWSER_NOT_READY" or time.monotonic() >= deadline:
                    raise
                time.sleep(POLL_SECONDS)
            else:
                return grant

    def revoke(self, run_id: str, access_id: str) -> None:
        self._call("DELETE", ["runs", run_id, "browser-access", access_id])

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: list[str], body: dict[str, Any] | None = None) -> Any:
        import httpx2

        try:
            reply = self._http.request(method, "/api/" + "/".join(quote(part, safe="") for part in path), json=body)
        except httpx2.TransportError as error:
            raise Overloaded(f"{self._http.base_url} is out of reach: {error}", code="unreachable") from error
        if reply.status_code == 204:
            return None
        answer = reply.json() if reply.headers.get("content-type") == "application/json" else {}
        if reply.is_success and answer:
            return answer
        unexpected = f"{reply.url} answered {reply.status_code}, and not as a console does. Check the address."
        refusal = PilothouseError(answer.get("error", unexpected), code=answer.get("code", "unexpected_reply"))
        refusal.status = reply.status_code
        raise refusal
