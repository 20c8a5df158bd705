"""Runs git with none of the machine's or the user's configuration, and with no hook or monitor."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

_KEPT = ("PATH", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")

GIT = ("git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "--literal-pathspecs")


class GitFailed(Exception):
    """Its text is what git printed."""


def git_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or name.lower() in _PROXIES}
    return kept | {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "LC_ALL": "C",
    }


def git(
    *arguments: str | Path,
    cwd: Path,
    env: Mapping[str, str] = {},
    input: bytes = b"",
    seconds: float = 60,
    worst_status: int = 0,
) -> bytes:
    """Put `--end-of-options` or `--` before anything that a user wrote."""
    import subprocess

    command, environment = [*GIT, *map(str, arguments)], git_environment() | dict(env)
    try:
        done = subprocess.run(command, cwd=cwd, env=environment, input=input, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git could not be run: {error}") from None
    if not 0 <= done.returncode <= worst_status:
        raise GitFailed(done.stderr.decode(errors="replace").strip())
    return done.stdout


def object_id_of(kind: str, content: bytes, *, like: str) -> str:
    """In the hash of the repository that the id `like` is from."""
    stored = b"%s %d\0%s" % (kind.encode(), len(content), content)
    return hashlib.new("sha256" if len(like) == 64 else "sha1", stored, usedforsecurity=False).hexdigest()
