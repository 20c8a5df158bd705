"""Reads the catalogs that a repository holds at a ref."""

import posixpath
from pathlib import PurePosixPath

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.catalogs.schemas import CatalogImport
from pilothouse.core.errors import Invalid
from pilothouse.github.choosing import refresh_repository
from pilothouse.github.repositories import look_up_repository, reading_client
from pilothouse.github.trees import Tree, open_tree, resolve_commit
from pilothouse.scoring.scenarios import ScoringError
from pilothouse.scoring.suites.catalog import Catalog
from pilothouse.scoring.suites.limits import LARGEST_DOCUMENT, TOO_LARGE_A_DOCUMENT
from pilothouse.scoring.suites.reading import decoded, read_catalogs

USUAL_FOLDER = ".pilothouse/evals"
MOST_FILES = 200
MOST_BYTES = 4 * LARGEST_DOCUMENT


def read_repository(
    platform: Platform, caller: Caller, given: CatalogImport, name: str | None
) -> list[tuple[Catalog, str]]:
    """Each with its `repository@ref:path`. `name` is the key of a lone file that has none."""
    repository = look_up_repository(platform, caller, given.repository or "")
    if not given.ref and repository.source != "local":
        github = reading_client(platform, caller.tenant_id, repository)
        repository = refresh_repository(platform, caller.tenant_id, repository, github)
    place = f"{repository.name}@{given.ref or repository.default_branch or 'HEAD'}"
    commit = resolve_commit(platform, caller.tenant_id, repository, given.ref)
    if commit is None:
        raise Invalid(f"{place} names no commit. Give a branch, a tag or a commit that exists.", code="unknown_ref")
    tree = open_tree(platform, caller.tenant_id, repository, commit)
    paths = _documents_at(tree, posixpath.normpath((given.path or USUAL_FOLDER).lstrip("/")), place)
    found: dict[str, tuple[Catalog, str]] = {}
    room = MOST_BYTES
    for path in paths:
        if (data := tree.read(path, LARGEST_DOCUMENT)) is None:
            raise Invalid(f"{path}: {TOO_LARGE_A_DOCUMENT}")
        if (room := room - len(data)) < 0:
            raise Invalid(f"These files hold over {MOST_BYTES >> 20} MiB together. Import them one at a time.")
        for catalog in _catalogs_in(data, path, name if len(paths) == 1 else None):
            if catalog.key in found:
                raise Invalid(f"{found[catalog.key][1]} and {path} both have the key `{catalog.key}`. Change one.")
            found[catalog.key] = catalog, path
    return [(catalog, f"{place}:{path}") for catalog, path in found.values()]


def _documents_at(tree: Tree, wanted: str, place: str) -> list[str]:
    if wanted in tree.paths():
        return [wanted]
    documents = (path for path in tree.paths() if path.lower().endswith((".yml", ".yaml")))
    paths = sorted(path for path in documents if (posixpath.dirname(path) or ".") == wanted)
    if not paths:
        raise Invalid(f"{place} has no file {wanted}, and no .yml file directly under it.", code="no_catalogs")
    if len(paths) > MOST_FILES:
        raise Invalid(f"{wanted} holds over {MOST_FILES} documents. Give the path of one.")
    return paths


def _catalogs_in(data: bytes, path: str, name: str | None) -> list[Catalog]:
    try:
        return read_catalogs(decoded(data), name=name or PurePosixPath(path).stem)
    except ScoringError as error:
        raise Invalid(f"{path}: {error}") from None
