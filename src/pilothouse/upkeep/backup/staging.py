"""On SQLite the trace store has files of its own. They are made aside, and put in place just before the commit."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pilothouse.core.data_dir import sync_folder
from pilothouse.core.revisions import search_file, trace_file
from pilothouse.traces.store.copying import bulk_load, index_on_sqlite

# While this file is there, the store in the data folder belongs to a restore that has not committed.
_PLACED = "placed"


class StagedStore:
    def __init__(self, main: Path, stack: ExitStack) -> None:
        self._main, self._aside = main, _folder_for(main) / main.name
        self.is_placed = False
        self._loading = stack.enter_context(ExitStack())
        self.connection = self._loading.enter_context(bulk_load(trace_file(self._aside)))

    def finish(self) -> None:
        self._loading.close()
        index_on_sqlite(trace_file(self._aside), search_file(self._aside))

    def put_in_place(self) -> None:
        (self._aside.parent / _PLACED).touch()
        sync_folder(self._aside.parent)
        _remove_store(self._main)
        for file in (search_file, trace_file):
            file(self._aside).replace(file(self._main))
        sync_folder(self._main.parent)
        self.is_placed = True


@contextmanager
def staged_store(main: Path) -> Iterator[StagedStore]:
    """Begin it under the console's lock, once its database is known to be empty, and end it after the commit."""
    _undo(main)
    _folder_for(main).mkdir(mode=0o700)
    staged = None
    try:
        with ExitStack() as stack:
            yield (staged := StagedStore(main, stack))
    except BaseException as error:
        # Ctrl-C during the commit is raised after it.
        if isinstance(error, Exception) or not (staged and staged.is_placed):
            _undo(main)
        raise
    shutil.rmtree(_folder_for(main))


def was_interrupted(main: Path) -> bool:
    return (_folder_for(main) / _PLACED).exists()


def _undo(main: Path) -> None:
    if was_interrupted(main):
        _remove_store(main)
    shutil.rmtree(_folder_for(main), ignore_errors=True)


def _remove_store(main: Path) -> None:
    for file in (trace_file(main), search_file(main)):
        for ending in ("-wal", "-shm", ""):
            Path(f"{file}{ending}").unlink(missing_ok=True)


def _folder_for(main: Path) -> Path:
    return main.with_name(f".{main.name}.restoring")
