"""A person's trip to GitHub and back, and the token that its code buys."""

import hashlib
import hmac
import secrets
import time
from typing import Any
from urllib.parse import urlencode

from pydantic import SecretStr
from starlette.requests import Request
from starlette.responses import Response

from pilothouse.access import tokens
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Forbidden
from pilothouse.core.requests import base_url, prefix
from pilothouse.core.settings import Settings
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.hosts import web_url

TRIP_SECONDS = 3600


class Trip:
    """Its state is good for one user, in the browser that holds its cookie, until that browser has come back."""

    def __init__(self, platform: Platform, caller: Caller, request: Request, route: str) -> None:
        self.callback_url = callback_url(platform, request, route)
        self._key = platform.master_key.derive(f"github:{route}:{caller.tenant_id!r}:{caller.actor_id!r}")
        self._cookie, self._path = f"pilothouse_{route}", f"{prefix(request)}/api/{route}"
        self._held = request.cookies.get(self._cookie)
        self._nonce = secrets.token_urlsafe(24)

    def new_state(self, note: str = "") -> str:
        text = f"{int(time.time()) + TRIP_SECONDS}.{note}"
        return f"{text}.{self._signature(self._nonce, text)}"

    def begin(self, response: Response) -> Response:
        is_secure = self.callback_url.startswith("https:")
        response.set_cookie(self._cookie, self._nonce, TRIP_SECONDS, path=self._path, httponly=True, secure=is_secure)
        return response

    def note_in(self, state: str | None) -> str | None:
        """None unless this browser was given the state."""
        text, _, signature = (state or "").rpartition(".")
        if not self._held or not tokens.matches(signature, self._signature(self._held, text)):
            return None
        expires, _, note = text.partition(".")
        return note if int(expires) > time.time() else None

    def check(self, state: str | None) -> None:
        if self.note_in(state) is None:
            raise Forbidden("This return from GitHub was not asked for by this browser.", code="invalid_state")

    def end(self, response: Response) -> Response:
        response.delete_cookie(self._cookie, self._path)
        return response

    def _signature(self, nonce: str, text: str) -> str:
        return hmac.new(self._key, f"{nonce}:{text}".encode(errors="replace"), hashlib.sha256).hexdigest()


def callback_url(platform: Platform, request: Request, route: str) -> str:
    return f"{base_url(request, platform.settings.public_url)}/api/{route}/callback"


def authorize_url(settings: Settings, **query: str | None) -> str:
    return web_url(settings, f"login/oauth/authorize?{urlencode(query)}")


def redeem(settings: Settings, client_id: str | None, client_secret: SecretStr | None, code: str) -> dict[str, Any]:
    """GitHub's grant, with its `access_token` and `scope`."""
    form = {"client_id": client_id, "client_secret": client_secret and client_secret.get_secret_value(), "code": code}
    github = GitHub(settings)
    url = web_url(settings, "login/oauth/access_token")
    grant: dict[str, Any] = github.parsed(github.send_to("POST", url, accept="application/json", data=form))
    if "access_token" in grant:
        return grant
    refusal = GitHubError(f"GitHub did not accept the code: {grant.get('error')}.")  # It says so with a 200.
    refusal.code = "bad_client" if grant.get("error") == "incorrect_client_credentials" else "bad_code"
    raise refusal
