"""A window's sums and durations, to narrow and to group."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pilothouse.traces.store.interface import COUNT, Aggregate, Integers, Label

Key = TypeVar("Key", bound=Hashable)
Sums = list[int]


@dataclass(frozen=True)
class Table:
    """Rows of one kind of label, ordered by bucket. Request rows also say where their durations lie."""

    labels: list[Label]
    bucket: Integers
    label: Integers
    sums: Integers
    first_duration: Integers
    durations: Integers

    @classmethod
    def of(cls, aggregate: Aggregate) -> "Table":
        labels, bucket, label, sums, _, durations = aggregate
        counts = sums[:, COUNT] * _each(labels, lambda about: about.kind == "request")[label]
        return cls(labels, bucket, label, sums, np.cumsum(counts) - counts, durations)

    def where(self, wanted: Callable[[Label], bool]) -> "Table":
        return self._rows(np.flatnonzero(_each(self.labels, wanted)[self.label]))

    def of_kind(self, kind: str) -> "Table":
        return self.where(lambda label: label.kind == kind)

    def between(self, first: int, last: int) -> "Table":
        """With its buckets counted from `first`."""
        rows = slice(*np.searchsorted(self.bucket, [first, last + 1]))
        return Table(
            self.labels,
            self.bucket[rows] - first,
            self.label[rows],
            self.sums[rows],
            self.first_duration[rows],
            self.durations,
        )

    def total(self) -> Sums:
        sums: Sums = self.sums.sum(axis=0).tolist()
        return sums

    def sums_by_bucket(self, buckets: int) -> list[Sums]:
        return _add_up(self.sums, self.bucket, buckets)

    def sums_by(self, key: Callable[[Label], Key]) -> dict[Key, Sums]:
        keys, group = self._groups(key)
        return {key: sums for key, sums in zip(keys, _add_up(self.sums, group, len(keys)), strict=True) if sums[COUNT]}

    def counts_by_bucket(self, buckets: int, key: Callable[[Label], Key]) -> list[dict[Key, int]]:
        keys, group = self._groups(key)
        cells, place = np.unique(self.bucket * len(keys) + group, return_inverse=True)
        counts: list[dict[Key, int]] = [{} for _ in range(buckets)]
        for cell, count in zip(cells.tolist(), np.bincount(place, self.sums[:, COUNT]).tolist(), strict=True):
            counts[cell // len(keys)][keys[cell % len(keys)]] = int(count)
        return counts

    def percentiles(self, ranks: Sequence[int]) -> list[float | None]:
        return nearest_ranks(self._gathered(), ranks)

    def percentiles_by_bucket(self, buckets: int, ranks: Sequence[int]) -> list[list[float | None]]:
        return self._percentiles_of(self.bucket, buckets, ranks)

    def percentile_by(self, key: Callable[[Label], Key], rank: int) -> dict[Key, float | None]:
        keys, group = self._groups(key)
        order = np.argsort(group, kind="stable")
        found = self._rows(order)._percentiles_of(group[order], len(keys), [rank])
        return {key: value for key, (value,) in zip(keys, found, strict=True)}

    def _percentiles_of(self, group: Integers, groups: int, ranks: Sequence[int]) -> list[list[float | None]]:
        """The rows must be in order of `group`."""
        durations = self._gathered()
        ends = np.cumsum(np.bincount(group, self.sums[:, COUNT], groups)).astype(np.int64).tolist()
        return [nearest_ranks(durations[start:end], ranks) for start, end in zip([0, *ends], ends, strict=False)]

    def _gathered(self) -> Integers:
        """A copy of these rows' durations, end to end."""
        counts = self.sums[:, COUNT]
        if not len(counts):
            return self.durations[:0].copy()
        # Rows that follow one another are copied as one run.
        ends = self.first_duration + counts
        breaks = np.flatnonzero(self.first_duration[1:] != ends[:-1])
        starts, ends = self.first_duration[np.append(0, breaks + 1)], ends[np.append(breaks, -1)]
        return np.concatenate([self.durations[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)])

    def _groups(self, key: Callable[[Label], Key]) -> tuple[list[Key], Integers]:
        numbers: dict[Key, int] = {}
        of_label = np.zeros(len(self.labels), np.int64)
        used = np.flatnonzero(np.bincount(self.label)).tolist()
        of_label[used] = [numbers.setdefault(key(self.labels[each]), len(numbers)) for each in used]
        return list(numbers), of_label[self.label]

    def _rows(self, rows: Integers) -> "Table":
        return Table(
            self.labels, self.bucket[rows], self.label[rows], self.sums[rows], self.first_duration[rows], self.durations
        )


def nearest_ranks(durations_us: Integers, ranks: Sequence[int]) -> list[float | None]:
    """In milliseconds, for rising percentile ranks. Reorders the array."""
    count = len(durations_us)
    if not count:
        return [None] * len(ranks)
    found: list[float | None] = []
    done = 0
    for rank in ranks:
        place = -(-rank * count // 100) - 1
        # One place at a time is several times faster than all at once, and each leaves less to do.
        durations_us[done:].partition(place - done)
        found.append(durations_us.item(place) / 1000)
        done = place
    return found


def _each(labels: list[Label], test: Callable[[Label], bool]) -> NDArray[np.bool_]:
    return np.fromiter(map(test, labels), bool, len(labels))


def _add_up(sums: Integers, group: Integers, groups: int) -> list[Sums]:
    totals = np.zeros((sums.shape[1], groups), np.int64)
    for total, column in zip(totals, sums.T, strict=True):
        np.add.at(total, group, column)
    rows: list[Sums] = totals.T.tolist()
    return rows
