"""What the console reaches over the network: its own public URL, the mail server and the OpenID provider."""

from collections.abc import Iterator

import httpx2

from pilothouse.access.members.hooking import require_oidc_extra
from pilothouse.access.members.oidc import discovery_url
from pilothouse.cli.doctor.findings import Finding
from pilothouse.core.errors import Misconfigured
from pilothouse.core.mail import MailFailed, check_mail_server
from pilothouse.core.settings import Settings

TIMEOUT_SECONDS = 5
PROVIDER_FIELDS = ("issuer", "authorization_endpoint", "token_endpoint", "jwks_uri")


def examine(settings: Settings) -> Iterator[Finding]:
    if settings.public_url:
        yield _public_url(settings.public_url)
    if settings.smtp_url:
        yield _mail(settings)
    if settings.oidc_issuer:
        yield _openid(settings.oidc_issuer)


def _public_url(url: str) -> Finding:
    try:
        reply = httpx2.get(f"{url}/healthz", params={"ready": True}, timeout=TIMEOUT_SECONDS)
    except httpx2.HTTPError as error:
        return Finding("public URL", "warning", f"{url} does not answer from here: {error}. Is a server running?")
    if reply.status_code == 200 and reply.content == b'{"status":"ok"}':
        return Finding("public URL", "ok", f"A console is ready at {url}.")
    return Finding("public URL", "failed", f"{url}/healthz answers {reply.status_code}, and not as a ready console.")


def _mail(settings: Settings) -> Finding:
    try:
        check_mail_server(settings)
    except MailFailed as failure:
        return Finding("mail", "failed", failure.message)
    return Finding("mail", "ok", f"The mail server takes {settings.mail_from} as a sender. No mail was sent.")


def _openid(issuer: str) -> Finding:
    url, advice = discovery_url(issuer), "Check PILOTHOUSE_OIDC_ISSUER."
    try:
        require_oidc_extra()
        reply = httpx2.get(url, timeout=TIMEOUT_SECONDS)
        described = reply.json() if reply.is_success else None
    except Misconfigured as error:
        return Finding("OpenID", "failed", error.message)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Finding("OpenID", "failed", f"{url} does not answer from here: {error}. {advice}")
    except ValueError:
        described = None
    if not (isinstance(described, dict) and all(map(described.get, PROVIDER_FIELDS))):
        return Finding("OpenID", "failed", f"{url} answers {reply.status_code}, and not as a provider. {advice}")
    return Finding("OpenID", "ok", f"{issuer} is a provider. Only a sign-in can prove the client's id and secret.")
