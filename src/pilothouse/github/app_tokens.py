"""Acting as the App. A token is minted for each use, and is stored nowhere."""

import base64
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import update

from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.core.settings import Settings
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.hosts import APP_SETTINGS, unset
from pilothouse.github.models import Installation

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey


class InstallationUnavailable(Invalid):
    code = "reinstall_required"

    def __init__(self, installation: Installation) -> None:
        remedy = "Unsuspend or reinstall it" if installation.status == "suspended" else "Reinstall it"
        super().__init__(
            f"The GitHub App's installation on {installation.account_login} was {installation.status}. "
            f"{remedy}, and check again under Settings → Integrations."
        )


def require_app(settings: Settings) -> None:
    if missing := unset(settings, APP_SETTINGS):
        raise Invalid(f"The GitHub App is not set up. Set {', '.join(missing)}.", code="not_configured")


def app_client(settings: Settings) -> GitHub:
    return GitHub(settings, _signed_token(settings))


def installation_client(
    platform: Platform, installation: Installation, permissions: Mapping[str, str], repository_id: int | None = None
) -> GitHub:
    """With a new token that has only these permissions, and with an id only that repository."""
    asked = {"permissions": dict(permissions)} | ({"repository_ids": [repository_id]} if repository_id else {})
    with _as_app(platform, installation) as app:
        minted = app.post(f"/app/installations/{installation.github_id}/access_tokens", asked)
    _note(platform, installation, status="active")
    return GitHub(platform.settings, minted["token"])


def refresh_installation(platform: Platform, installation: Installation) -> None:
    """An account's owner can rename it, and change what the App may do there."""
    with _as_app(platform, installation) as app:
        _note(platform, installation, **facts_of(app.get(f"/app/installations/{installation.github_id}")))


def facts_of(described: dict[str, Any]) -> dict[str, Any]:
    account = described["account"]
    return {
        "account_login": account["login"],
        "account_type": account["type"],
        "html_url": described["html_url"],
        "permissions": described["permissions"],
    }


@contextmanager
def _as_app(platform: Platform, installation: Installation) -> Iterator[GitHub]:
    try:
        yield app_client(platform.settings)
    except GitHubError as error:
        if error.github_status == 401:
            advice = "Check github_app_id, github_app_private_key and this machine's clock."
            raise GitHubError(f"GitHub did not accept the App: {error.github_message} {advice}", 401) from None
        is_suspended = error.github_status == 403 and "suspended" in error.github_message.lower()
        if not is_suspended and error.github_status != 404:
            raise
        _note(platform, installation, status="suspended" if is_suspended else "removed")
        raise InstallationUnavailable(installation) from None


def _note(platform: Platform, installation: Installation, **facts: Any) -> None:
    if changed := {name: value for name, value in facts.items() if getattr(installation, name) != value}:
        with platform.database.write(installation.tenant_id) as session:
            session.execute(update(Installation).where(Installation.id == installation.id).values(changed))
        for name, value in changed.items():
            setattr(installation, name, value)


def _signed_token(settings: Settings) -> str:
    from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
    from cryptography.hazmat.primitives.hashes import SHA256

    require_app(settings)
    assert settings.github_app_private_key
    app_id, issued = str(settings.github_app_id), int(time.time()) - 60  # GitHub's clock may be behind.
    claims = {"iat": issued, "exp": issued + 540, "iss": int(app_id) if app_id.isdecimal() else app_id}
    signed = b".".join(_encoded(json.dumps(part).encode()) for part in ({"alg": "RS256", "typ": "JWT"}, claims))
    signature = _private_key(settings.github_app_private_key.get_secret_value()).sign(signed, PKCS1v15(), SHA256())
    return (signed + b"." + _encoded(signature)).decode()


@lru_cache(maxsize=4)
def _private_key(pem: str) -> "RSAPrivateKey":
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(pem.replace("\\n", "\n").encode(), None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise Invalid(
            "github_app_private_key is not an RSA key. Set it to the text of the App's .pem file.",
            code="not_configured",
        )
    return key


def _encoded(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")
