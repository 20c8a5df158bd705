"""Which console a command talks to, and with which keys: from the flags, else the variables, else the profile."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from pilothouse.cli.exits import BadCommand, CommandError, ExitCode
from pilothouse.cli.options import DEFAULT_HOST, DEFAULT_PORT
from pilothouse.cli.profiles import read_profiles
from pilothouse.core.addresses import is_loopback

DEFAULT_PROFILE = "default"


class Credentials:
    def __init__(
        self, url: str, api_key: str | None = None, ingest_key: str | None = None, profile: str | None = None
    ) -> None:
        self.url, self.api_key, self.ingest_key = checked_url(url), _checked_key(api_key), _checked_key(ingest_key)
        self.profile = profile
        self.is_near = is_loopback(str(urlsplit(self.url).hostname))


def variable(name: str) -> str | None:
    return os.environ.get(f"PILOTHOUSE_{name}", "").strip() or None


def local_url() -> str:
    return f"http://{DEFAULT_HOST}:{variable('PORT') or DEFAULT_PORT}"


def profile_named(flag: str | None) -> str:
    return (flag or "").strip() or variable("PROFILE") or DEFAULT_PROFILE


def url_for(flag: str | None, saved: dict[str, str]) -> str:
    return checked_url(flag or variable("URL") or saved.get("url") or local_url())


def credentials_for(
    url: str | None, profile: str | None, api_key: str | None = None, ingest_key: str | None = None
) -> Credentials:
    name, profiles = profile_named(profile), read_profiles()
    if name not in profiles and name != DEFAULT_PROFILE:
        message = f"There is no profile named {name}. Saved: {', '.join(profiles) or 'none'}."
        raise CommandError(f"{message} `pilothouse login --profile {name}` makes it.", ExitCode.NO_CREDENTIALS)
    saved = profiles.get(name, {})
    url = url_for(url, saved)
    if saved and checked_url(saved["url"]) != url:
        saved = {}  # A key goes only to the address that it was saved for.
    return Credentials(
        url,
        api_key or variable("API_KEY") or saved.get("api_key"),
        ingest_key or variable("INGEST_KEY") or saved.get("ingest_key"),
        name if saved else None,
    )


def operator_token() -> str | None:
    from pilothouse.core.data_dir import OPERATOR_TOKEN_FILE, standalone_data_dir

    path = Path(variable("DATA_DIR") or standalone_data_dir()).expanduser() / OPERATOR_TOKEN_FILE
    try:
        return _checked_key(variable("OPERATOR_TOKEN") or path.read_text("utf-8-sig"))
    except OSError:
        return None


def checked_url(url: str) -> str:
    """In one spelling, so that two can be compared."""
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and parts.port != 0 and url.strip().isprintable()
    except ValueError:
        is_address = False
    if not is_address or not parts.hostname or "@" in parts.netloc or parts.query or parts.fragment:
        example = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
        raise BadCommand(f"Write the console's address as https://HOST, with its prefix if any, or as {example}.")
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise BadCommand(f"Use https:// for {parts.hostname}. Plain HTTP is only for this machine.")
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def _checked_key(key: str | None) -> str | None:
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CommandError("The API key holds a character that no key has. Copy it again.", ExitCode.NO_CREDENTIALS)
    return key or None
