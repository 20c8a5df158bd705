"""What one document would change in another, part by part."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pilothouse.catalogs.schemas import CatalogChange, CatalogDiff
from pilothouse.scoring.suites.catalog import Catalog
from pilothouse.scoring.suites.writing import Document, catalog_document
from pilothouse.scoring.suites.yaml_text import dump_yaml

MOST_SHOWN = 200
_LEVELS = ("catalog", "product", "set", "scenario")
_CHILDREN = ("products", "sets", "scenarios", None)


class _Found(NamedTuple):
    path: tuple[str, ...]
    change: Literal["added", "changed", "removed", "reordered"]
    before: Document | None
    after: Document | None


def diff_of(before: Catalog | None, after: Catalog, previous_digest: str | None, digest: str) -> CatalogDiff:
    outcome = "created" if before is None else "unchanged" if digest == previous_digest else "updated"
    found = (
        []
        if outcome == "unchanged"
        else list(_walk((), catalog_document(before) if before else None, catalog_document(after)))
    )
    counts = Counter(each.change for each in found if len(each.path) == 3)
    shown = sorted(found, key=lambda each: each.change != "removed")[:MOST_SHOWN]
    return CatalogDiff(
        key=after.key,
        outcome=outcome,
        digest=digest,
        previous_digest=previous_digest,
        added=counts["added"],
        changed=counts["changed"],
        removed=counts["removed"],
        changes=[
            CatalogChange(
                level=_LEVELS[len(each.path)],
                path=list(each.path),
                change=each.change,
                before=dump_yaml(each.before) if each.before else None,
                after=dump_yaml(each.after) if each.after else None,
            )
            for each in shown
        ],
        change_count=len(found),
    )


def _walk(path: tuple[str, ...], before: Document | None, after: Document | None) -> Iterator[_Found]:
    children = _CHILDREN[len(path)]
    (own_before, earlier), (own_after, later) = _split(before, children), _split(after, children)
    if repr(own_before) != repr(own_after):
        yield _Found(path, "added" if not before else "changed" if after else "removed", own_before, own_after)
    was, now = [key for key in earlier if key in later], [key for key in later if key in earlier]
    if was != now:
        yield _Found(path, "reordered", {str(children): was}, {str(children): now})
    for key in later | earlier:
        yield from _walk((*path, key), earlier.get(key), later.get(key))


def _split(part: Document | None, children: str | None) -> tuple[Document | None, dict[str, Any]]:
    if part is None or children is None:
        return part, {}
    own = {name: value for name, value in part.items() if name != children}
    return own, {child["key"]: child for child in part.get(children, [])}
