"""What the two passes show, side by side."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from benchmarks.everything.excuses import EXCUSES
from benchmarks.everything.meter import Sample
from benchmarks.everything.running import DOORS, Pass

FEWEST_STEPS = 5000  # About a tenth of a millisecond. Below it, growth is rounding.
HEADINGS = ("ms", "CPU ms", "first ms", "queries", "k steps", "kB")


@dataclass
class Figures:
    """The times are of the repeats, where there were any. The counts are the most that any call took."""

    ms: float
    cpu_ms: float
    first_ms: float
    queries: int
    steps: int
    bytes: int
    worst: Sample

    @classmethod
    def of(cls, samples: list[Sample]) -> "Figures":
        repeats, worst = samples[1:] or samples, max(samples, key=lambda each: (each.steps, each.queries))
        times = median(each.ms for each in repeats), median(each.cpu_ms for each in repeats), samples[0].ms
        return cls(*times, max(each.queries for each in samples), worst.steps, samples[-1].bytes, worst)

    @property
    def cells(self) -> tuple[float, ...]:
        return self.ms, self.cpu_ms, self.first_ms, self.queries, self.steps / 1000, self.bytes / 1000


Score = Callable[[Figures, Figures], float]


def more_queries(small: Figures, large: Figures) -> float:
    return large.queries - small.queries


def unshown_steps(small: Figures, large: Figures) -> float:
    """Beyond twice what the larger reply accounts for."""
    return large.steps - 2 * max(small.steps, FEWEST_STEPS) * max(1, large.bytes / max(small.bytes, 1))


def print_figures(small: Pass, large: Pass, top: int, shows_sql: bool) -> None:
    pairs = {
        label: (Figures.of(small.timed[label].samples), Figures.of(timed.samples))
        for label, timed in large.timed.items()
        if label in small.timed
    }

    def table(title: str, score: Score, statement: Callable[[Sample], str] | None = None, door: str = "") -> None:
        ranked = sorted(((score(*pair), label) for label, pair in pairs.items() if label.startswith(door)))
        found = [label for points, label in reversed(ranked) if points > 0]
        print(f"\n{title}" + (f" ({len(found)})" if statement else ""))
        print("".join(f"{heading:>13}" for heading in HEADINGS))
        for label in found[:top]:
            cells = zip(*(figures.cells for figures in pairs[label]), strict=True)
            print("".join(f"{before:7.0f}>{after:<5.0f}" for before, after in cells), label)
            if shows_sql and statement:
                print(f"{'':8}{_shortened(statement(pairs[label][1].worst))}")

    doors = Counter(timed.door for timed in large.timed.values())
    print("Timed:", ", ".join(f"{count} {door}" for door, count in doors.items()) + ". Each cell is small>large.")
    for door in doors:
        table(f"The slowest, {door}", lambda _, after: after.ms, door=f"{door} ")
    table("More queries on the large store", more_queries, lambda sample: sample.most_repeated)
    if any(after.steps for _, after in pairs.values()):
        table("More of SQLite's steps than the reply accounts for", unshown_steps, lambda sample: sample.most_steps)
    table("CPU time that grows most", lambda before, after: after.cpu_ms / max(before.cpu_ms, 1))


def print_tables_behind(small: Pass, large: Pass, scale: int) -> None:
    """The report can say nothing of reads that grow with these."""
    behind = {table: rows for table, rows in large.rows.items() if rows < max(small.rows[table], 1) * scale / 10}
    listed = ", ".join(f"{table} {small.rows[table]}>{rows}" for table, rows in behind.items())
    print(f"\nRows: {sum(small.rows.values()):,}>{sum(large.rows.values()):,}. Tables that grew little: {listed}")


def print_untimed(small: Pass, large: Pass, doors: list[str], only: str) -> int:
    """Gives the number that were left out with no excuse."""
    excused, faults = defaultdict(list), small.refused | large.refused
    for door in doors:
        offered = DOORS[door].names()
        called = {timed.name for timed in large.timed.values() if timed.door == door}
        for name in sorted(offered - called):
            label = f"{door} {name}"
            if reason := EXCUSES.get(label):
                excused[reason].append(label)
            elif re.search(only, label):
                faults.setdefault(label, f"Nothing calls it. Add it to {DOORS[door].__name__}, or to excuses.py.")
        for label in EXCUSES:
            if label.startswith(f"{door} ") and label.partition(" ")[2] not in offered:
                faults[label] = "It is excused, and no longer exists."
    print("\nNot timed")
    for reason, labels in excused.items():
        print(f"  {reason}", *labels, sep="\n    ")
    print(f"\nNot timed, with no excuse ({len(faults)})")
    for label, reason in faults.items():
        print(f"  {label}: {reason}")
    return len(faults)


def _shortened(statement: str) -> str:
    without_columns = re.sub(r"SELECT (\w+\.\"?\w+\"?( AS \w+)?,? ){3,}", "SELECT ... ", statement)
    return re.sub(r"(\?, ){3,}", "?, ..., ", without_columns).replace("pilothouse_", "")[:700]
