"""Files that are too large for a row, kept by tenant and key. A key is a path such as `traces/ab12/photo`."""

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from starlette.responses import Response

from pilothouse.core.data_dir import sync_folder
from pilothouse.core.errors import NotFound

KEY_PART = re.compile(r"[\w-][\w.-]{0,199}", re.ASCII)
SHOWN_INLINE = {"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "text/plain"}
MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


class Blobs(Protocol):
    def put(self, tenant_id: str, key: str, data: bytes) -> None:
        """The blob is whole and on disk when this returns."""

    def get(self, tenant_id: str, key: str) -> bytes:
        """Raises NotFound."""

    def delete_prefix(self, tenant_id: str, prefix: str) -> None:
        """Deletes the blob with this key, or all under it. `a/b` covers `a/b/c` but not `a/bc`."""


class FolderBlobs:
    def __init__(self, root: Path) -> None:
        self._root = root

    def put(self, tenant_id: str, key: str, data: bytes) -> None:
        path = self._path(tenant_id, key)
        new_folders = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        for created in (path, *new_folders):
            sync_folder(created.parent)

    def get(self, tenant_id: str, key: str) -> bytes:
        try:
            return self._path(tenant_id, key).read_bytes()
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError, ValueError):
            raise NotFound("There is no such file.") from None

    def delete_prefix(self, tenant_id: str, prefix: str) -> None:
        path = self._path(tenant_id, prefix.removesuffix("/"))
        with suppress(FileNotFoundError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()

    def _path(self, tenant_id: str, key: str) -> Path:
        parts = key.split("/")
        if not all(KEY_PART.fullmatch(part) for part in parts):
            raise ValueError(f"{key!r} is not a blob key.")
        # A tenant's id is the host's own text, and a file system may ignore its case.
        return self._root.joinpath(hashlib.sha256(tenant_id.encode()).hexdigest()[:32], *parts)


def blob_response(data: bytes, content_type: str) -> Response:
    """Whatever the file claims to be, it runs no script and loads nothing."""
    media_type = content_type.partition(";")[0].strip().lower()
    headers = {
        "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
        "Content-Disposition": "inline" if media_type in SHOWN_INLINE else "attachment",
        "Cache-Control": "private, max-age=3600",
    }
    return Response(data, 200, headers, media_type if MEDIA_TYPE.fullmatch(media_type) else "application/octet-stream")
