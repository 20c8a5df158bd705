"""Files that are too large for a row, kept by tenant and key. A key is a path such as `traces/ab12/photo`."""

import hashlib
import re
from collections.abc import Iterator

from starlette.responses import Response

from pilothouse.core.blob_stores import BlobStore, FolderStore, Stored
from pilothouse.core.errors import NotFound
from pilothouse.core.outages import DiskFull, is_disk_full
from pilothouse.core.settings import Settings

KEY_PART = re.compile(r"[\w-][\w.-]{0,199}", re.ASCII)
SHOWN_INLINE = {"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "text/plain"}
MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


class Blobs:
    def __init__(self, store: BlobStore) -> None:
        # It has every tenant's blobs, each at `TENANT_DIGEST/KEY`. For copying them all.
        self.store = store

    def put(self, tenant_id: str, key: str, data: bytes) -> None:
        """The blob is whole and on disk when this returns."""
        try:
            self.store.write(_path(tenant_id, key), data)
        except OSError as error:
            if is_disk_full(error):
                raise DiskFull from error
            raise

    def get(self, tenant_id: str, key: str) -> bytes:
        data = self.store.read(_path(tenant_id, key)) if is_key(key) else None
        if data is None:
            raise NotFound("There is no such file.")
        return data

    def delete_prefix(self, tenant_id: str, prefix: str) -> None:
        """Deletes the blob with this key, or all under it. `a/b` covers `a/b/c` but not `a/bc`."""
        self.store.remove(_path(tenant_id, prefix.removesuffix("/")))

    def under(self, tenant_id: str, prefix: str = "") -> Iterator[Stored]:
        """The keys under `prefix/` with their sizes, in no order. With no prefix, all the tenant's."""
        own = _folder_of(tenant_id)
        for path, size in self.store.walk(_path(tenant_id, prefix.removesuffix("/")) if prefix else own):
            yield Stored(path.removeprefix(f"{own}/"), size)


def open_blobs(settings: Settings) -> Blobs:
    if settings.blob_url is None:
        return Blobs(FolderStore(settings.data_dir / "blobs"))
    if settings.blob_url.startswith("file://"):
        return Blobs(FolderStore.at(settings.blob_url))
    from pilothouse.core.s3 import S3Store

    return Blobs(S3Store(settings.blob_url))


def is_key(key: str) -> bool:
    return all(KEY_PART.fullmatch(part) for part in key.split("/"))


def _path(tenant_id: str, key: str) -> str:
    if not is_key(key):
        raise ValueError(f"{key!r} is not a blob key.")
    return f"{_folder_of(tenant_id)}/{key}"


def _folder_of(tenant_id: str) -> str:
    # A tenant's id is the host's own text, and a file system may ignore its case.
    return hashlib.sha256(tenant_id.encode()).hexdigest()[:32]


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
