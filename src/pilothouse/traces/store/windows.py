"""The measures of recent traces as columns in memory, summed by bucket and kept up to date from the change log."""

import threading
from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from pilothouse.traces.store import measures
from pilothouse.traces.store.interface import COUNT, DURATION_BITS, Aggregate, Integers, Label
from pilothouse.traces.store.measures import Records
from pilothouse.traces.store.sql import Connections, Sql

_LABEL_BITS = 63 - DURATION_BITS
_LABEL_MASK, _DURATION_MASK = (1 << _LABEL_BITS) - 1, (1 << DURATION_BITS) - 1
_MAX_WINDOWS, _MAX_BYTES = 64, 200_000_000
_NOT_LOADED = 2**40
_NOTHING = np.empty(0, np.int64)


class Window:
    """One tenant's measures at one bucket size, from the bucket `first` on."""

    def __init__(self, tenant_id: str, bucket_minutes: int) -> None:
        self.lock = threading.Lock()
        self._tenant_id, self._bucket_minutes = tenant_id, bucket_minutes
        self._reset(first=_NOT_LOADED, version=0)

    def _reset(self, first: int, version: int) -> None:
        self.first, self.version = first, version
        self._numbers: dict[int, int] = {}
        self._labels: dict[int, Label] = {}
        # Sorted keys of bucket and label number, and each one's sums, and its first and last minute.
        self._cells: Integers = _NOTHING
        self._sums: Integers = np.empty((0, 5), np.int64)
        self._minutes: Integers = np.empty((0, 2), np.int64)
        # For each bucket, sorted keys of label number and duration.
        self._durations: dict[int, Integers] = {}

    @property
    def size(self) -> int:
        return self._sums.nbytes + self._minutes.nbytes + sum(keys.nbytes for keys in list(self._durations.values()))

    def update(self, sql: Sql, first: int) -> None:
        """`sql` must be a snapshot."""
        version = measures.latest_version(sql)
        try:
            if first < self.first or not 0 <= version - self.version <= measures.KEPT_RECORDS:
                self._reset(first, version)
                for records in measures.records_from(sql, self._tenant_id, first * self._bucket_minutes * 60_000_000):
                    self._apply(records, 1)
            elif version > self.version:
                added, removed = measures.changes_after(sql, self._tenant_id, self.version)
                self._apply(added, 1)
                self._apply(removed, -1)
                self.version = version
            else:
                return
            self._name_labels(sql)
        except BaseException:
            self._reset(first=_NOT_LOADED, version=0)
            raise

    def forget_before(self, first: int) -> None:
        if first > self.first:
            self.first = first
            start = np.searchsorted(self._cells, first << _LABEL_BITS)
            self._keep(slice(start, None))
            self._durations = {bucket: keys for bucket, keys in self._durations.items() if bucket >= first}

    def aggregate(self, first: int, last: int) -> Aggregate:
        start, end = np.searchsorted(self._cells, [first << _LABEL_BITS, last + 1 << _LABEL_BITS])
        cells = self._cells[start:end]
        numbers = cells & _LABEL_MASK
        used = np.bincount(numbers) > 0
        durations = np.concatenate([self._durations.get(bucket, _NOTHING) for bucket in range(first, last + 1)])
        durations &= _DURATION_MASK
        labels = [self._labels[number] for number in np.flatnonzero(used).tolist()]
        renumbered = np.cumsum(used) - 1
        sums, minutes = self._sums[start:end].copy(), self._minutes[start:end].copy()
        return Aggregate(labels, cells >> _LABEL_BITS, renumbered[numbers], sums, minutes, durations)

    def _apply(self, records: Records, sign: int) -> None:
        records = records[records["minute"] >= min(self.first * self._bucket_minutes, 2**31 - 1)]
        if not len(records):
            return
        ids, places = np.unique(records["label"], return_inverse=True)
        numbers = np.array([self._numbers.setdefault(each, len(self._numbers)) for each in ids.tolist()])[places]
        cells = (records["minute"] // self._bucket_minutes).astype(np.int64) << _LABEL_BITS | numbers
        order = np.argsort(cells)
        cells, records = cells[order], records[order]
        starts = np.flatnonzero(np.diff(cells, prepend=-1))
        sums = [np.add.reduceat(records[column], starts, dtype=np.int64) for column in "abcde"]
        minutes = [extreme.reduceat(records["minute"], starts) for extreme in (np.minimum, np.maximum)]
        self._add_sums(cells[starts], np.column_stack(sums) * sign, np.column_stack(minutes))
        is_request = records["label"] & 1 == 1
        cells = cells[is_request]
        keys = (cells & _LABEL_MASK) << DURATION_BITS | records["c"][is_request]
        buckets, starts = np.unique(cells >> _LABEL_BITS, return_index=True)
        for bucket, part in zip(buckets.tolist(), np.split(keys, starts[1:]), strict=False):
            self._change_durations(bucket, np.sort(part), sign)

    def _add_sums(self, cells: Integers, sums: Integers, minutes: Integers) -> None:
        places = np.searchsorted(self._cells, cells)
        known = np.append(self._cells, -1)[places] == cells
        self._sums[places[known]] += sums[known]
        np.minimum.at(self._minutes[:, 0], places[known], minutes[known, 0])
        np.maximum.at(self._minutes[:, 1], places[known], minutes[known, 1])
        if not known.all():
            self._cells = np.insert(self._cells, places[~known], cells[~known])
            self._sums = np.insert(self._sums, places[~known], sums[~known], axis=0)
            self._minutes = np.insert(self._minutes, places[~known], minutes[~known], axis=0)
        if not (alive := self._sums[:, COUNT] > 0).all():
            self._keep(alive)

    def _keep(self, rows: slice | NDArray[np.bool_]) -> None:
        self._cells, self._sums, self._minutes = self._cells[rows], self._sums[rows], self._minutes[rows]

    def _change_durations(self, bucket: int, keys: Integers, sign: int) -> None:
        held = self._durations.get(bucket, _NOTHING)
        places = np.searchsorted(held, keys)
        if sign > 0:
            self._durations[bucket] = np.insert(held, places, keys) if len(held) else keys
        else:
            # Equal keys all find the first of their kind, so each steps on by its place among them.
            self._durations[bucket] = np.delete(held, places + np.arange(len(keys)) - np.searchsorted(keys, keys))

    def _name_labels(self, sql: Sql) -> None:
        if len(self._labels) < len(self._numbers):
            unnamed = [each for each, number in self._numbers.items() if number not in self._labels]
            self._labels |= {self._numbers[each]: label for each, label in measures.labels_by_id(sql, unnamed).items()}


class Windows:
    """The windows that were asked for lately."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._windows: OrderedDict[tuple[str, int], Window] = OrderedDict()
        self._lock = threading.Lock()

    def aggregate(self, tenant_id: str, bucket_minutes: int, first: int, last: int) -> Aggregate:
        with self._lock:
            key = tenant_id, bucket_minutes
            window = self._windows.setdefault(key, Window(*key))
            self._windows.move_to_end(key)
            while len(self._windows) > 1 and self._too_large():
                self._windows.popitem(last=False)
        with window.lock:
            with self._connections.snapshot() as sql:
                window.update(sql, first)
            # Custom ranges share a bucket size, and the longest is two windows of 96 buckets.
            window.forget_before(min(first, last - 2 * 96))
            return window.aggregate(first, last)

    def keep_up(self) -> None:
        """Follows the log before it is cut off, so that a page opened after a busy hour need not wait for a reload."""
        with self._lock:
            windows = list(self._windows.values())
        if not windows:
            return
        with self._connections.read() as sql:
            version = measures.latest_version(sql)
        for window in windows:
            is_behind = window.first != _NOT_LOADED and version - window.version > measures.KEPT_RECORDS // 20
            # One that is locked is being brought up to date, which can take seconds.
            if is_behind and not window.lock.locked():
                with window.lock, self._connections.snapshot() as sql:
                    window.update(sql, window.first)

    def _too_large(self) -> bool:
        return len(self._windows) > _MAX_WINDOWS or sum(window.size for window in self._windows.values()) > _MAX_BYTES
