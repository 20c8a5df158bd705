"""Imports, edits, syncs and deletes catalogs. A document is read and checked whole before anything is written."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from sqlalchemy import func, select

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.catalogs.diffs import diff_of
from pilothouse.catalogs.from_repository import read_repository
from pilothouse.catalogs.models import StoredCatalog
from pilothouse.catalogs.records import (
    catalog_by_key,
    catalog_in,
    find_catalog,
    locked_catalogs,
    require_changing,
    set_fields,
    store_parts,
)
from pilothouse.catalogs.schemas import CatalogChanges, CatalogDiff, CatalogImport, CatalogTrial, Syncing
from pilothouse.catalogs.storage import blob_key, read_stored, write_out
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Invalid, NotFound
from pilothouse.scoring.suites.catalog import Catalog, layered
from pilothouse.scoring.suites.limits import check_catalog
from pilothouse.scoring.suites.reading import read_catalogs
from pilothouse.scoring.suites.writing import digest_of, write_catalog

MOST_CATALOGS = 200

logger = logging.getLogger(__name__)


@dataclass
class _Draft:
    catalog: Catalog
    canonical: str
    diff: CatalogDiff
    # Its kind and path. With none, the stored ones stay.
    source: tuple[str, str | None] | None = None


def import_catalogs(platform: Platform, caller: Caller, given: CatalogImport) -> list[tuple[str, CatalogDiff]]:
    """Each catalog's id, and what changed in it."""
    require_changing(platform, caller)
    drafts = _drafts(platform, caller, given)
    ids = _save(platform, caller.tenant_id, drafts, sync=True)
    return [(catalog_id, draft.diff) for catalog_id, draft in zip(ids, drafts, strict=True)]


def preview_import(platform: Platform, caller: Caller, given: CatalogTrial) -> list[CatalogDiff]:
    require_changing(platform, caller, given.catalog_id)
    key = _key_of(platform, caller.tenant_id, given.catalog_id) if given.catalog_id else None
    return [draft.diff for draft in _drafts(platform, caller, given, key)]


def update_catalog(platform: Platform, caller: Caller, catalog_id: str, changes: CatalogChanges) -> None:
    require_changing(platform, caller, catalog_id)
    tenant_id = caller.tenant_id
    key = _key_of(platform, tenant_id, catalog_id)
    if (changes.document is None) == (changes.catalog is None):
        raise Invalid("Give a document or a file, or else `catalog` with a name or a description.")
    if changes.catalog:
        fields = scrubbed(changes.catalog.model_dump(exclude_unset=True), platform.vault.scrubber(tenant_id))
        before, digest = _held(platform, tenant_id, key)
        fields = {name: value if value and value.strip() else None for name, value in fields.items()}
        draft = _draft(before, digest, (before or Catalog(key=key)).model_copy(update=fields))
    else:
        (draft,) = _drafts(platform, caller, CatalogImport(document=changes.document, mode=changes.mode), key)
    if changes.base_digest not in (None, draft.diff.previous_digest) or draft.diff.outcome == "created":
        raise _overtaken()
    draft.source = (changes.source_kind, changes.source_path) if "source_kind" in changes.model_fields_set else None
    _save(platform, tenant_id, [draft], sync=changes.sync and not changes.catalog)


def sync_catalog(platform: Platform, caller: Caller, catalog_id: str, syncing: Syncing) -> None:
    require_changing(platform, caller, catalog_id)
    tenant_id = caller.tenant_id
    if syncing.direction == "pull":
        key = _key_of(platform, tenant_id, catalog_id)
        (draft,) = _drafts(platform, caller, CatalogImport(from_storage=key), key)
        _save(platform, tenant_id, [replace(draft, source=None)], sync=True)
        return
    with platform.database.read(tenant_id) as session:
        catalog = catalog_in(session, find_catalog(session, catalog_id))
    write_out(platform, tenant_id, catalog_id, write_catalog(catalog))


def delete_catalog(platform: Platform, caller: Caller, catalog_id: str) -> None:
    """Its stored document goes too. The evaluations that its sets became stay, with their runs."""
    require_changing(platform, caller, catalog_id)
    with locked_catalogs(platform, caller.tenant_id) as session:
        catalog = find_catalog(session, catalog_id)
        session.delete(catalog)
        session.flush()
        if catalog.synced_digest:
            platform.blobs.delete_prefix(caller.tenant_id, blob_key(catalog.key))
        platform.events.publish(caller.tenant_id, "catalog", catalog.id, "deleted", session=session)


def _key_of(platform: Platform, tenant_id: str, catalog_id: str) -> str:
    with platform.database.read(tenant_id) as session:
        return find_catalog(session, catalog_id).key


def _held(platform: Platform, tenant_id: str, key: str) -> tuple[Catalog | None, str | None]:
    with platform.database.read(tenant_id) as session:
        stored = catalog_by_key(session, key)
        return (catalog_in(session, stored), stored.digest) if stored else (None, None)


def _drafts(platform: Platform, caller: Caller, given: CatalogImport, only_key: str | None = None) -> list[_Draft]:
    only_key = only_key or given.from_storage
    catalogs = _read(platform, caller, given, only_key or given.name)
    if only_key and (other := next((each.key for each, _ in catalogs if each.key != only_key), None)):
        raise Invalid(f"This catalog's key is `{only_key}`, and the document's is `{other}`. Import it as a new one.")
    if len(catalogs) > MOST_CATALOGS:
        raise _too_many()
    scrubber = platform.vault.scrubber(caller.tenant_id)
    kind = "repository" if given.repository else given.source_kind
    drafts = []
    for read, path in catalogs:
        catalog = Catalog.model_validate(scrubbed(read.model_dump(mode="json", exclude_defaults=True), scrubber))
        before, digest = _held(platform, caller.tenant_id, catalog.key)
        draft = _draft(before, digest, layered(before, catalog) if before and given.mode == "merge" else catalog)
        drafts.append(replace(draft, source=(kind, path)))
    return drafts


def _read(
    platform: Platform, caller: Caller, given: CatalogImport, name: str | None
) -> Sequence[tuple[Catalog, str | None]]:
    """Each with where it came from."""
    if [given.document, given.from_storage, given.repository or None].count(None) != 2:
        raise Invalid("Give one of `document`, `file`, `repository` and `from_storage`.")
    if given.repository:
        return read_repository(platform, caller, given, name)
    if given.ref or given.path:
        raise Invalid("`ref` and `path` go with a `repository`.")
    text = read_stored(platform, caller.tenant_id, given.from_storage) if given.from_storage else given.document or ""
    catalogs = read_catalogs(text, name=name or PurePosixPath(given.source_path or "").stem or None)
    return [(catalog, given.source_path) for catalog in catalogs]


def _draft(before: Catalog | None, previous_digest: str | None, catalog: Catalog) -> _Draft:
    canonical = write_catalog(catalog)
    check_catalog(catalog, canonical)
    return _Draft(catalog, canonical, diff_of(before, catalog, previous_digest, digest_of(canonical)))


def _save(platform: Platform, tenant_id: str, drafts: list[_Draft], *, sync: bool) -> list[str]:
    saved = []
    scrubber = platform.vault.scrubber(tenant_id)
    with locked_catalogs(platform, tenant_id) as session:
        for draft in drafts:
            stored = catalog_by_key(session, draft.catalog.key) or StoredCatalog(
                key=draft.catalog.key, source_kind="api"
            )
            if stored.digest not in (draft.diff.previous_digest, draft.diff.digest):
                raise _overtaken()
            if stored.digest != draft.diff.digest:
                stored.digest, stored.updated_at = draft.diff.digest, now()
            if draft.source:
                stored.source_kind, stored.source_path = scrubbed(draft.source, scrubber)
            set_fields(stored, draft.catalog)
            session.add(stored)
            session.flush()
            store_parts(session, stored, draft.catalog)
            platform.events.publish(tenant_id, "catalog", stored.id, session=session)
            saved.append(stored)
        if (session.scalar(select(func.count(StoredCatalog.id))) or 0) > MOST_CATALOGS:
            raise _too_many()
    for stored, draft in zip(saved, drafts, strict=True):
        if sync and stored.synced_digest != stored.digest:
            try:
                with suppress(NotFound):
                    write_out(platform, tenant_id, stored.id, draft.canonical)
            except Invalid as error:
                logger.warning("A catalog was saved, but not written to storage. %s", error.message)
    return [stored.id for stored in saved]


def _overtaken() -> Conflict:
    return Conflict(
        "The catalog has changed meanwhile. Look at it again, then repeat the change.", code="stale_catalog"
    )


def _too_many() -> Invalid:
    return Invalid(f"There can be {MOST_CATALOGS} catalogs. Delete one first.", code="too_many_catalogs")
