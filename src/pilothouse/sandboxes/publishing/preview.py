"""Every changed file, with its refusal or with its diff and digest."""

from collections.abc import Sequence

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.diffs import diffs_of, masked_edit
from pilothouse.sandboxes.publishing.schemas import ChangesPreview, PreviewedFile, PreviewRequest
from pilothouse.sandboxes.publishing.screening import REFUSALS, Screened, Screening
from pilothouse.sandboxes.publishing.secrets import holds_secret, masked
from pilothouse.sandboxes.publishing.terms import Terms

MOST_REFUSALS_LISTED = 5000


def preview(
    sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, terms: Terms, asked: PreviewRequest
) -> ChangesPreview:
    caller.require("run_commands", sandbox, scope="workflows:run")
    screening = Screening(sandboxes, sandbox, terms)
    found = list(screening.everything([pattern for pattern in asked.allowlist or () if pattern] or None))
    edits, scrubber = [each.edit for each in found if each.edit], screening.scrubber
    # A file that is rid of a secret may go, and its old lines are shown without it.
    diffs = diffs_of([masked_edit(edit, scrubber) if holds_secret(edit.before, scrubber) else edit for edit in edits])
    diff_at = {edit.path: diff for edit, diff in zip(edits, diffs, strict=True)}
    refused = sorted(
        (each for each in found if each.refusal), key=lambda each: each.refusal in ("not_read", "not_allowed")
    )
    listed = [*(each for each in found if each.edit), *refused[:MOST_REFUSALS_LISTED]]
    own = [path for path in diff_at if not screening.is_installed(path)]
    return ChangesPreview(
        base_commit=screening.base_commit,
        base_branch=sandbox.branch or sandbox.default_branch,
        files=[_row(screening, each, diff_at) for each in sorted(listed, key=lambda each: each.file.path)],
        unlisted=len(found) - len(listed),
        evidence=evidence_of(sandboxes, caller, sandbox, asked.code_session_id, own) or None,
    )


def evidence_of(
    sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, code_session_id: str | None, paths: Sequence[str]
) -> str:
    if not code_session_id:
        return ""
    if sandboxes.evidence is None:
        raise Invalid("That code session has not been verified.")
    evidence = sandboxes.evidence(caller, sandbox, code_session_id, paths)
    return masked(evidence.encode(), sandboxes.platform.vault.scrubber(sandbox.tenant_id)).decode()


def refuse_secrets_in(screening: Screening, **texts: str | None) -> None:
    for name, text in texts.items():
        if text and holds_secret(text.encode(), screening.scrubber):
            raise Invalid(f"The {name} holds a secret, or something shaped like a token. Take it out.", code="secret")


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _row(screening: Screening, screened: Screened, diff_at: dict[str, str]) -> PreviewedFile:
    file, edit = screened.file, screened.edit
    row = PreviewedFile(path=screening.shown(file.path), status=file.status, size=file.size)
    row.required, row.installed = screening.is_required(file.path), screening.is_installed(file.path)
    if edit:
        row.status = "added" if edit.base_mode is None else "deleted" if edit.mode is None else "modified"
        row.digest, row.diff = edit.digest, diff_at[edit.path]
    elif screened.refusal:
        row.refusal, row.refusal_code = REFUSALS[screened.refusal], screened.refusal
    return row
