"""Times everything on a small and a large store: `python -m benchmarks.everything`. See docs/benchmarks.md."""

import argparse
import json
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.everything import report
from benchmarks.everything.isolation import isolate
from benchmarks.everything.meter import install_counters
from benchmarks.everything.running import DOORS, Pass, measure_all
from benchmarks.everything.stage import staged
from benchmarks.everything.stores import Stores, row_counts


def read_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everything", description=__doc__)
    parser.add_argument("--doors", nargs="+", choices=DOORS, default=list(DOORS))
    parser.add_argument("--only", default="", metavar="REGEX", help="of the names to time")
    parser.add_argument("--scale", type=int, default=100, help="of the large store")
    parser.add_argument("--rounds", type=int, default=5, help="repeats of a read, after its first call")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the filled stores, to use them again")
    parser.add_argument("--top", type=int, default=15, help="rows in each table")
    parser.add_argument("--sql", action="store_true", help="show the statement behind each growth")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every figure there")
    return parser.parse_args()


def main() -> int:
    flags = read_flags()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        isolate(scratch / "home")
        install_counters()
        stores = stack.enter_context(Stores(scratch, flags.keep, flags.postgres, flags.seed))

        def visit(scale: int, doors: list[str], rounds: int) -> Pass:
            store = stores.copy(scale)
            print(f"Calling at {scale}x", file=sys.stderr)
            with staged(store) as stage:
                return Pass(row_counts(stage.console), *measure_all(stage, doors, flags.only, rounds))

        # Imports and compiling land on this pass, so that a first call shows only what the store costs.
        visit(1, [door for door in flags.doors if door != "page"], 0)
        small, large = (visit(scale, flags.doors, flags.rounds) for scale in (1, flags.scale))
    if flags.json:
        flags.json.write_text(json.dumps({"small": asdict(small), "large": asdict(large)}, indent=1))
    report.print_figures(small, large, flags.top, flags.sql)
    report.print_tables_behind(small, large, flags.scale)
    return 1 if report.print_untimed(small, large, flags.doors, flags.only) else 0


if __name__ == "__main__":
    sys.exit(main())
