"""Runs git with none of the machine's or the user's configuration, and with no hook or monitor."""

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
    *arguments: str | Path, cwd: Path, env: Mapping[str, str] = {}, input: bytes = b"", seconds: float = 60
) -> bytes:
    """Put `--end-of-options` or `--` before anything that a user wrote."""
    import subprocess

    command, environment = [*GIT, *map(str, arguments)], git_environment() | dict(env)
    try:
        done = subprocess.run(command, cwd=cwd, env=environment, input=input, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitFailed(f"git could not be run: {error}") from None
    if done.returncode:
        raise GitFailed(done.stderr.decode(errors="replace").strip())
    return done.stdout
