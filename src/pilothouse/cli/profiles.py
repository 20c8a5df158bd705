"""The file of saved logins."""

import os
from pathlib import Path

from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.files import replacing

# By name, each with a `url`, and perhaps an `api_key` and an `ingest_key`.
Profiles = dict[str, dict[str, str]]


def profiles_path() -> Path:
    home = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (home if home.is_absolute() else Path.home() / ".config") / "pilothouse" / "credentials.yml"


def read_profiles() -> Profiles:
    path = profiles_path()
    try:
        saved = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadCommand(f"Cannot read {path}: {error.strerror}.") from None
    import yaml

    try:
        profiles = yaml.load(saved, yaml.BaseLoader) or {}  # Every value is text, a profile named `no` too.
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message would quote the line, and with it a key.
        line = f" at line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        raise BadCommand(f"{path} is not YAML{line}. Mend it, or delete it and log in again.") from None
    if not isinstance(profiles, dict) or not all(map(_is_profile, profiles.values())):
        raise BadCommand(f"{path} must map each profile's name to its url and keys. Mend it, or delete it.")
    return profiles


def write_profiles(profiles: Profiles) -> None:
    import yaml

    path = profiles_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.chmod(0o700)
        with replacing(path, 0o600) as file:
            yaml.safe_dump(profiles, file, sort_keys=False)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def profile_names() -> list[str]:
    try:
        return list(read_profiles())
    except CommandError:
        return []


def _is_profile(fields: object) -> bool:
    return isinstance(fields, dict) and "url" in fields and all(isinstance(value, str) for value in fields.values())
