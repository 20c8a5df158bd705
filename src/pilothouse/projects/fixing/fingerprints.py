"""What a checkout's changed files held at one moment, to tell later whether they are what was verified."""

from collections.abc import Iterable
from hashlib import sha256
from itertools import islice

from pilothouse.core.errors import TooLarge
from pilothouse.sandboxes.backend import ReadsFiles, SandboxSession

MOST_FILES = 1000


def fingerprints(backend: ReadsFiles, session: SandboxSession, paths: Iterable[str]) -> dict[str, str]:
    return {path: _fingerprint(backend, session, path) for path in islice(paths, MOST_FILES)}


def _fingerprint(backend: ReadsFiles, session: SandboxSession, path: str) -> str:
    try:
        content = backend.read_file(session, path)
    except TooLarge:
        return "too large"
    return "absent" if content is None else sha256(content).hexdigest()
