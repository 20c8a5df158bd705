"""The diff that a session leaves."""

from typing import NamedTuple

from pilothouse.sandboxes.backend import ReadsFiles
from pilothouse.sandboxes.code.recording import scrub_code_text
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.diffs import CUT, checkout_diff
from pilothouse.sandboxes.records import load_sandbox, session_of

LONGEST_DIFF = 500_000


class Diff(NamedTuple):
    text: str | None
    is_truncated: bool = False
    error: str | None = None


def diff_of(sandboxes: Sandboxes, sandbox: Sandbox, from_backend: str | None) -> Diff:
    platform = sandboxes.platform
    backend, given = sandboxes.backend_of(sandbox), session_of(platform, sandbox)
    if from_backend is not None:
        text = from_backend
    elif load_sandbox(platform, sandbox.tenant_id, sandbox.id).status != "ready":
        return Diff(None, error="The checkout went with its sandbox.")
    elif not isinstance(backend, ReadsFiles):
        return Diff(None, error=f"The backend {sandbox.backend} cannot read a checkout.")
    else:
        try:
            text = checkout_diff(backend, given, LONGEST_DIFF)
        except Exception as error:
            return Diff(None, error=scrub_code_text(given.scrubber, f"The checkout could not be read: {error}")[:1000])
    data = scrub_code_text(given.scrubber, text).encode()
    if len(data) <= LONGEST_DIFF:
        return Diff(data.decode(), is_truncated=text.endswith(CUT))
    return Diff(data[: data.rfind(b"\n", 0, LONGEST_DIFF) + 1].decode(), is_truncated=True)
