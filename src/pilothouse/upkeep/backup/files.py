"""Every tenant's blobs, out of a store and into one."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from pilothouse.core.blob_stores import BlobStore
from pilothouse.core.blobs import is_key
from pilothouse.core.errors import Conflict, Overloaded
from pilothouse.upkeep.backup.archive import Damaged, File

T = TypeVar("T")
R = TypeVar("R")

_AT_ONCE = 8
_TENANTS_FOLDER = re.compile(r"[0-9a-f]{32}/")


def files_in(store: BlobStore) -> Iterator[File]:
    """Call it after the snapshot has begun: a file is stored before the row that names it."""
    for path, data in _side_by_side(lambda path: (path, store.read(path)), _paths(store)):
        if data is not None:
            yield File(path, data)


@contextmanager
def receiving_files(store: BlobStore, *, keep: bool) -> Iterator[Callable[[Iterable[File]], int]]:
    """If the block fails, a store that was empty is so again. With `keep` it may have files, and those stay."""
    is_empty = next(_paths(store), None) is None
    if not (is_empty or keep):
        raise Conflict(
            "The blob store already has files, and was left as it is. Choose an empty one. "
            "If they are this console's own and no other console uses them, add --keep-files."
        )
    folders: set[str] = set()

    def put(file: File) -> None:
        if not _is_ours(file.path):
            raise Damaged("a file's path is not one that Pilothouse makes")
        folders.add(file.path.partition("/")[0])
        if is_empty or store.read(file.path) is None:
            store.write(file.path, file.data)

    try:
        yield lambda files: sum(1 for _ in _side_by_side(put, files))
    except BaseException:
        with suppress(OSError, Overloaded):
            for folder in folders if is_empty else ():
                store.remove(folder)
        raise


def _paths(store: BlobStore) -> Iterator[str]:
    """A bucket may hold other things too."""
    return (path for path, _ in store.walk() if _is_ours(path))


def _is_ours(path: str) -> bool:
    return bool(_TENANTS_FOLDER.match(path)) and is_key(path)


def _side_by_side(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Unlike `Executor.map`, it takes only a few items ahead."""
    under_way: deque[Future[R]] = deque()
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for item in items:
            under_way.append(threads.submit(work, item))
            if len(under_way) == _AT_ONCE:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
