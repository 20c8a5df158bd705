"""A catalog's canonical document in the blob store."""

import hashlib
import re

from pilothouse.access.platform import Platform
from pilothouse.catalogs.records import find_catalog, locked_catalogs
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.scoring.suites.reading import decoded
from pilothouse.scoring.suites.writing import digest_of

_PLAIN_KEY = re.compile(r"[a-z0-9_][a-z0-9_.-]{0,150}")


def file_name(key: str) -> str:
    """Without its extension. Two keys never share one, even where a file system ignores letter case."""
    if _PLAIN_KEY.fullmatch(key):
        return key
    letters = re.sub(r"[^a-z0-9]+", "_", key.lower()).strip("_")[:100] or "catalog"
    return f"{letters}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def blob_key(key: str) -> str:
    return f"catalogs/{file_name(key)}.yml"


def write_out(platform: Platform, tenant_id: str, catalog_id: str, canonical: str) -> None:
    """Unless a newer change has overtaken this document."""
    digest = digest_of(canonical)
    with locked_catalogs(platform, tenant_id) as session:
        catalog = find_catalog(session, catalog_id)
        if catalog.digest != digest:
            return
        try:
            platform.blobs.put(tenant_id, blob_key(catalog.key), canonical.encode())
        except OSError as error:
            raise _no_storage(error) from error
        catalog.synced_digest, catalog.synced_at = digest, now()
        platform.events.publish(tenant_id, "catalog", catalog.id, session=session)


def read_stored(platform: Platform, tenant_id: str, key: str) -> str:
    try:
        return decoded(platform.blobs.get(tenant_id, blob_key(key)))
    except NotFound:
        raise Invalid("Storage holds no document for this catalog. Write it there first.", code="not_stored") from None
    except OSError as error:
        raise _no_storage(error) from error


def _no_storage(error: OSError) -> Invalid:
    message = f"The blob store cannot be used: {error.strerror}. The catalog is still in the database."
    return Invalid(message, code="no_storage")
