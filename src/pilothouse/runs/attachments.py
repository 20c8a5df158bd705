"""The files of a user's message: how they are stored, and how each kind reaches the model."""

import base64
import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from sqlalchemy import select

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.blobs import Blobs
from pilothouse.core.database import new_id
from pilothouse.core.errors import Invalid, NotFound, TooLarge
from pilothouse.core.text import storable
from pilothouse.runs.engine.journal import Plain
from pilothouse.runs.engine.results import blob_part
from pilothouse.runs.models import Run
from pilothouse.traces.files import media_type_of

MOST_FILES = 10
LARGEST_FILE = 20 * 1024 * 1024
LARGEST_FILES = 40 * 1024 * 1024
LONGEST_INLINED = 200_000

_TEXT_TYPE = re.compile(r"text/.+|application/(.+\+)?(json|xml|x-ndjson|(x-)?yaml|csv)")
# Clients often send these with no type, or with one that does not say that they are text.
_TEXT_SUFFIX = re.compile(r"\.([ct]sv|md|markdown|rst|txt|log|jsonl?|ndjson|ya?ml|xml|toml|ini|sql|py|sh|diff|patch)")


class Upload(NamedTuple):
    filename: str
    content_type: str
    data: bytes


class File(NamedTuple):
    entry: dict[str, Any]
    data: bytes


def read_uploads(uploads: Sequence[Upload], run_id: str, scrub: Callable[[str], str]) -> list[File]:
    if len(uploads) > MOST_FILES:
        raise Invalid(f"A message takes at most {MOST_FILES} files.")
    if sum(len(upload.data) for upload in uploads) > LARGEST_FILES:
        raise TooLarge(f"The files are over the limit of {LARGEST_FILES >> 20} MB together.")
    return [_read_upload(upload, run_id, scrub) for upload in uploads]


def _read_upload(upload: Upload, run_id: str, scrub: Callable[[str], str]) -> File:
    path = PurePosixPath(scrub(storable(upload.filename)).replace("\\", "/"))
    name, data = " ".join(path.name.split())[-200:] or "file", upload.data
    if len(data) > LARGEST_FILE:
        raise TooLarge(f"{name} is over the limit of {LARGEST_FILE >> 20} MB for a file.")
    content_type = storable(upload.content_type).partition(";")[0].strip().lower()[:100] or "application/octet-stream"
    # What a file begins with decides, since a provider refuses an image that is not what it is called.
    found = media_type_of(data) or ""
    if _TEXT_TYPE.fullmatch(content_type) or _TEXT_SUFFIX.fullmatch(path.suffix.lower()):
        kind, text = "text", _as_text(name, data)
        data = data if (masked := scrub(text)) == text else masked.encode()
    elif found.startswith("image/") or found == "application/pdf":
        kind, content_type = "image" if found.startswith("image/") else "document", found
    else:
        kind = "file"
    id = new_id()
    entry = {"id": id, "filename": name, "content_type": content_type, "byte_size": len(data), "kind": kind}
    return File(entry | {"url": f"api/runs/{run_id}/attachments/{id}"}, data)


def _as_text(name: str, data: bytes) -> str:
    # No text holds a NUL, but UTF-16 without its mark is full of them and would decode.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    raise Invalid(f"{name} is not UTF-8 text. Save it as UTF-8 and attach it again.")


def conversation_folder(agent_id: str, conversation_id: str) -> str:
    return f"agents/{agent_id}/conversations/{conversation_id}"


def blob_key(run: Run, attachment_id: str) -> str:
    return f"{conversation_folder(run.agent_id, run.conversation_id)}/{attachment_id}"


def read_attachment(platform: Platform, caller: Caller, run_id: str, attachment_id: str) -> tuple[bytes, str]:
    caller.require_scope("runs:read")
    with platform.database.read(caller.tenant_id) as session:
        run = session.scalar(select(Run).where(Run.id == storable(run_id)))
    for entry in run.attachments if run else ():
        if run and entry["id"] == attachment_id:
            return platform.blobs.get(caller.tenant_id, blob_key(run, attachment_id)), entry["content_type"]
    raise NotFound("There is no such attachment.")


def with_files(
    blobs: Blobs,
    run: Run,
    messages: list[Plain],
    encode: Callable[[bytes], str] = lambda data: base64.b64encode(data).decode(),
) -> list[Plain]:
    """The messages with each attachment as the model gets it."""

    def for_model(part: dict[str, Any]) -> dict[str, Any]:
        if part["type"] != "attachment":
            return part
        header = f"[Attached file: {part['filename']} ({part['content_type']}, {part['byte_size']:,} bytes)"
        if part["kind"] == "file":
            return {"type": "text", "content": f"{header}. Its content cannot be shown.]"}
        data = blobs.get(run.tenant_id, blob_key(run, part["id"]))
        if part["kind"] != "text":
            return blob_part(part["content_type"], encode(data))
        text = _as_text(part["filename"], data)
        if len(text) > LONGEST_INLINED:
            header += f". Only the first {LONGEST_INLINED:,} of its {len(text):,} characters follow."
        return {"type": "text", "content": f"{header}]\n{text[:LONGEST_INLINED]}"}

    return [{**message, "parts": list(map(for_model, message["parts"]))} for message in messages]
