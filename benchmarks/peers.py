"""Pilothouse beside Phoenix and MLflow, in one run: `python benchmarks/peers.py`. It takes about ten minutes.

With `--postgres` each product gets a new PostgreSQL with the same settings.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import median

from databases import postgres
from servers import MB, Figures, Server, locate, running
from targets import TARGETS, Phoenix, Pilothouse, Target
from workload import BATCH, NEEDLES, SPANS, workload

HIGHER_IS_BETTER = {"ingest, spans/s"}


def time_reads(seed: str, out: Figures, server: Server, reads: dict[str, Callable[[int], int]]) -> None:
    """Each round stores one more trace first, so that no product can answer from a cache of replies."""
    times: dict[str, list[float]] = {name: [] for name in reads}
    for round_ in range(len(NEEDLES)):
        batches, (fresh,) = workload(1, f"{seed}/{list(reads)}/{round_}", isinstance(server.target, Phoenix))
        server.send(batches)
        server.wait(lambda fresh=fresh: server.target.trace(fresh) == SPANS)
        for name, read in reads.items():
            began = time.perf_counter()
            rows = read(round_)
            times[name].append((time.perf_counter() - began) * 1e3)
            if bool(rows) == name.endswith("miss"):
                raise RuntimeError(f"{name} gave {rows} rows")
    out |= {f"{name}, ms": median(samples) for name, samples in times.items()}


def measure(target: Target, traces: int, seed: str, only_ingest: bool) -> Figures:
    out: Figures = {}
    starts: Figures = {}
    spans, pick = traces * SPANS, random.Random(seed).choice
    start, timed = partial(running, target, 900, starts), partial(time_reads, seed, out)
    batches, ids = workload(traces, seed, isinstance(target, Phoenix))
    last_batches, last_ids = workload(4 * BATCH // SPANS, f"{seed}/kill")
    if not only_ingest:  # It makes the tables, which no later start has to.
        with start("first start"):
            pass
    with start("start") as server:
        server.wait(server.idle)
        if not only_ingest:
            out["start until ready, s"] = starts["start s"]
        out["idle memory (PSS), MB"] = server.total(lambda process: process.memory_full_info().pss) / MB
        empty, began = server.costs(), time.perf_counter()
        server.send(batches)
        server.wait(lambda: target.spans() == spans and target.trace(ids[-1]) == SPANS)
        if isinstance(target, Pilothouse):  # The peers have no index to wait for.
            server.wait(lambda: target.newest(0, "customer") == 50)
        out["ingest, spans/s"] = spans / (time.perf_counter() - began)
        out |= server.costs_for_each(spans, empty)
        if only_ingest:
            return out
        if target.database and not isinstance(target, Pilothouse):  # Autovacuum would, within a minute.
            target.database.run("ANALYZE")
        reads = {"list of 50": target.newest, "one trace": lambda _: target.trace(pick(ids))}
        timed(server, reads | {"7-day dashboard": target.dashboard})
        server.send(last_batches)
    target.tune()
    with start("start after kill") as server:
        server.wait(server.idle)
        out["acknowledged spans lost to kill -9"] = len(last_ids) * SPANS - sum(map(target.trace, last_ids))
        hit, miss = (lambda i: target.newest(i, NEEDLES[i])), (lambda i: target.newest(i, f"zqxjkv{i}"))
        timed(server, {"text search, hit": hit, "text search, miss": miss})
    return out


def print_table(results: dict[str, Figures]) -> None:
    peers = [figures for name, figures in results.items() if name != "pilothouse"]
    print(f"| | {' | '.join(results)} | against the better peer |\n|---|{'--:|' * (len(results) + 1)}")
    for row in next(iter(results.values())):
        ours, ratio = results.get("pilothouse", {}).get(row), ""
        if ours and peers:
            theirs = [figures[row] for figures in peers]
            ratio = f"{ours / max(theirs) if row in HIGHER_IS_BETTER else min(theirs) / ours:.1f}x"
        print(f"| {row} | {' | '.join(f'{figures[row]:,.1f}' for figures in results.values())} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--traces", type=int, default=5000)
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    parser.add_argument("--only-ingest", action="store_true", help="leave out the reads, the restarts and the kill")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--port", type=int, default=7100, help="this port and the next are used")
    parser.add_argument("--peers", type=Path, default=Path("~/.cache/peerbench"), help="where to install the peers")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    args = parser.parse_args()
    results = {}
    for name in args.targets:
        where = Path(sys.executable).with_name(name) if name == "pilothouse" else args.peers / name
        with (
            tempfile.TemporaryDirectory(prefix="benchmark-") as home,
            (postgres if args.postgres else nullcontext)() as database,
        ):
            (data := Path(home, "data")).mkdir()
            target = TARGETS[name](locate(name, str(where)), args.port, data, database)
            results[name] = measure(target, args.traces, args.seed, args.only_ingest)
    print_table(results)
    if args.json:
        args.json.write_text(json.dumps(results))


if __name__ == "__main__":
    main()
