"""The chosen files as a patch that `git am` and `git apply` take with no flag. No token is involved."""

import base64
import re
import string
import zlib
from collections.abc import Mapping

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.github.git import object_id_of
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.diffs import diffs_of, header_of
from pilothouse.sandboxes.publishing.edits import Edit
from pilothouse.sandboxes.publishing.preview import evidence_of, paragraphs, refuse_secrets_in
from pilothouse.sandboxes.publishing.schemas import PatchRequest
from pilothouse.sandboxes.publishing.screening import Screening
from pilothouse.sandboxes.publishing.secrets import holds_secret
from pilothouse.sandboxes.publishing.terms import Terms

# In the message, git would take such a line for a header, for the next mail, or for the start of the diff.
MISREAD = re.compile(r"^(?=>?From[ :]|Subject:|Date:|\[PATCH\]|diff -|Index: |---|@@ -)", re.IGNORECASE | re.MULTILINE)
LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase


def patch_of(
    sandboxes: Sandboxes,
    caller: Caller,
    sandbox: Sandbox,
    terms: Terms,
    digests: Mapping[str, str | None],
    asked: PatchRequest,
) -> str:
    """`digests` are by path, and None takes the file as it is now. With no path, every file that may go."""
    caller.require("run_commands", sandbox, scope="workflows:run")
    screening = Screening(sandboxes, sandbox, terms)
    refuse_secrets_in(screening, title=asked.title, description=asked.body)
    edits = screening.chosen(digests or _every_path(screening))
    screening.require_complete([edit.path for edit in edits])
    evidence = evidence_of(sandboxes, caller, sandbox, asked.code_session_id, [edit.path for edit in edits])
    title = asked.title or f"Update {edits[0].path if len(edits) == 1 else f'{len(edits)} files'}"
    as_text = [edit for edit in edits if _survives_as_text(edit) and not holds_secret(edit.before, screening.scrubber)]
    diff_at = {edit.path: diff for edit, diff in zip(as_text, diffs_of(as_text), strict=True)}
    diffs = (diff_at.get(edit.path) or _as_binary(edit, screening.base_commit) for edit in edits)
    return (
        _message(title, paragraphs(asked.body, evidence)) + "".join(diffs) + f"\nbase-commit: {screening.base_commit}\n"
    )


def _every_path(screening: Screening) -> dict[str, str]:
    found = list(screening.everything())
    if any(each.refusal == "not_read" for each in found):
        raise Invalid("More has changed than one read covers. Name the paths that you want.", code="too_many_files")
    edits = [each.edit for each in found if each.edit]
    if digests := {edit.path: edit.digest for edit in edits if not screening.is_installed(edit.path)}:
        return digests
    raise Invalid("The sandbox has changed no file that may be published.", code="no_changes")


def _survives_as_text(edit: Edit) -> bool:
    """`git am` drops carriage returns, and the patch is UTF-8."""
    both = edit.before + b"\n" + edit.after
    return edit.before == edit.after or not re.search("[\0\r\udc80-\udcff]", both.decode(errors="surrogateescape"))


def _as_binary(edit: Edit, commit: str) -> str:
    """It holds the new content alone, so nothing of the old is given away."""
    before, after = (
        object_id_of("blob", content, like=commit) if mode else "0" * len(commit)
        for mode, content in ((edit.base_mode, edit.before), (edit.mode, edit.after))
    )
    packed, most = zlib.compress(edit.after), len(LINE_LENGTHS)
    pieces = (packed[at : at + most] for at in range(0, len(packed), most))
    lines = "".join(f"{LINE_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n" for piece in pieces)
    index = f"index {before}..{after}" + (f" {edit.mode}" if edit.mode == edit.base_mode else "")
    return f"{header_of(edit)}{index}\nGIT binary patch\nliteral {len(edit.after)}\n{lines}\n"


def _message(title: str, body: str) -> str:
    from email.header import Header
    from email.utils import format_datetime

    is_plain = title.isascii() and title.isprintable() and "=?" not in title
    subject = title if is_plain else Header(title, "utf-8", header_name="Subject: [PATCH]").encode()
    body = MISREAD.sub(" ", "\n".join(body.splitlines()))
    return (
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n"
        "From: Pilothouse <pilothouse@localhost>\n"
        f"Date: {format_datetime(now())}\n"
        f"Subject: [PATCH] {subject}\n"
        "MIME-Version: 1.0\n"
        "Content-Type: text/plain; charset=UTF-8\n"
        "Content-Transfer-Encoding: 8bit\n"
        f"\n{body}\n---\n"
    )
