"""No connection crosses a fork.

A child that inherits an open SQLite file believes that it holds the parent's locks. It then waits for ever behind a
write that was under way, or writes to a log that the parent deletes as it closes.
"""

import os
import threading
from weakref import WeakSet

from sqlalchemy.pool import ConnectionPoolEntry, QueuePool

LONGEST_WAIT_SECONDS = 10


class ForkSafePool(QueuePool):
    # Or its chatter would follow the level of the `pilothouse` logger.
    _sqla_logger_namespace = "sqlalchemy.pool.impl.QueuePool"

    def _do_get(self) -> ConnectionPoolEntry:
        _pools.count(self, +1)
        try:
            return super()._do_get()
        except BaseException:
            _pools.count(self, -1)
            raise

    def _do_return_conn(self, record: ConnectionPoolEntry) -> None:
        try:
            super()._do_return_conn(record)
        finally:
            _pools.count(self, -1)


class _Pools:
    def __init__(self) -> None:
        self._all: WeakSet[QueuePool] = WeakSet()
        self._changed = threading.Condition()
        self._in_use = 0

    def count(self, pool: QueuePool, change: int) -> None:
        with self._changed:
            self._all.add(pool)
            self._in_use += change
            self._changed.notify_all()

    def before_fork(self) -> None:
        self._changed.acquire()
        if self._changed.wait_for(lambda: self._in_use == 0, LONGEST_WAIT_SECONDS):
            for pool in self._all:
                pool.dispose()

    def after_fork(self) -> None:
        self._changed.release()


_pools = _Pools()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pools.before_fork, after_in_parent=_pools.after_fork, after_in_child=_pools.after_fork)
