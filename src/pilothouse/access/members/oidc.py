"""OpenID Connect's code flow, through Authlib. What a sign-in must remember travels sealed in the browser's cookie."""

import base64
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec

from pilothouse.access import tokens
from pilothouse.access.platform import Platform
from pilothouse.core.errors import NotFound, Unauthorized
from pilothouse.core.settings import Settings

logger = logging.getLogger(__name__)

FLOW_SECONDS = 600
SEALED_AS = b"oidc"


class Flow(msgspec.Struct, array_like=True):
    state: str
    nonce: str
    code_verifier: str
    redirect_uri: str
    next: str
    link_token: str | None
    until: float


@dataclass(frozen=True)
class Person:
    issuer: str
    subject: str
    verified_email: str | None
    name: str

    @property
    def identity(self) -> str:
        return f"{self.issuer} {self.subject}"


def begin_flow(platform: Platform, redirect_uri: str, next: str, link_token: str | None) -> tuple[str, str]:
    """The provider's address, and the cookie's value."""
    with _provider(platform.settings) as provider:
        made = provider.create_authorization_url(redirect_uri)
    until = time.time() + FLOW_SECONDS
    flow = Flow(made["state"], made["nonce"], made["code_verifier"], redirect_uri, next, link_token, until)
    sealed = platform.vault.seal(msgspec.json.encode(flow), SEALED_AS)
    return made["url"], base64.urlsafe_b64encode(sealed).decode().rstrip("=")


def resume_flow(platform: Platform, cookie: str, state: str) -> Flow:
    from cryptography.exceptions import InvalidTag

    try:
        flow = msgspec.json.decode(platform.vault.unseal(base64.urlsafe_b64decode(f"{cookie}=="), SEALED_AS), type=Flow)
    except (ValueError, InvalidTag):
        flow = None
    if flow is None or flow.until < time.time() or not tokens.matches(state, flow.state):
        raise Unauthorized("This sign-in took too long, or began in another browser. Try again.", code="invalid_state")
    return flow


def identify(settings: Settings, flow: Flow, code: str) -> Person:
    with _provider(settings) as provider:
        token = provider.fetch_access_token(flow.redirect_uri, code=code, code_verifier=flow.code_verifier)
        if (claims := provider.parse_id_token(token, flow.nonce)) is None:
            raise ValueError("The reply has no ID token.")
        issuer, subject = claims["iss"], claims["sub"]
        if "email_verified" not in claims and "userinfo_endpoint" in provider.server_metadata:
            claims = provider.userinfo(token={**token, "userinfo": claims})
    email = claims.get("email") if claims.get("email_verified") in (True, "true") else None
    name = "".join(filter(str.isprintable, str(claims.get("name") or "")))[:100]
    return Person(issuer, str(subject), _in_lower_case(str(email).strip()) if email else None, name)


def discovery_url(issuer: str) -> str:
    return f"{issuer.rstrip('/')}/.well-known/openid-configuration"


def _in_lower_case(email: str) -> str | None:
    """In lower case the Kelvin sign is a plain k, which would make this someone else's address."""
    return None if "\N{KELVIN SIGN}" in email else email.lower()


@contextmanager
def _provider(settings: Settings) -> Iterator[Any]:
    """Made anew for each use, so that it has the provider's keys as they are now."""
    if not settings.oidc_issuer:
        raise NotFound("This console has no OpenID provider. Sign in with a password.", code="no_provider")
    import httpx2
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.base_client import BaseApp, FrameworkIntegration, OAuth2Mixin, OpenIDMixin
    from authlib.integrations.httpx_client import OAuth2Client

    class Provider(OAuth2Mixin[Any], OpenIDMixin, BaseApp[Any]):
        client_cls = OAuth2Client

    try:
        yield Provider(
            FrameworkIntegration("oidc"),
            client_id=settings.oidc_client_id,
            client_secret=settings.oidc_client_secret and settings.oidc_client_secret.get_secret_value(),
            server_metadata_url=discovery_url(settings.oidc_issuer),
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "timeout": 10},
        )
    except (AuthlibBaseError, httpx2.HTTPError, ValueError, KeyError, RuntimeError) as error:
        logger.warning("Signing in through %s failed: %r", settings.oidc_issuer, error)
        raise Unauthorized(
            f"Signing in with {settings.oidc_name} failed. Try again. The server's log has the cause.",
            code="provider_failed",
        ) from None
