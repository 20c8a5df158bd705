"""A million traces on SQLite and on PostgreSQL, read while 2,000 spans a second arrive: `python benchmarks/million.py`.

Both stores are filled at once, which takes about ten minutes and 17 GB. With `--keep FOLDER` a later run reads them
again, for twelve hours: then the oldest traces leave the dashboard's week.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median, quantiles

import httpx
from databases import Database, postgres
from filling import fill
from million_reads import reads
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from servers import MB, Figures, Server, running
from sqlalchemy import URL, make_url
from targets import Pilothouse
from workload import BATCH, SPANS, workload

DATABASES = ["sqlite", "postgresql"]
ARRIVING_PER_SECOND = 2000
ROUNDS, SECONDS_FOR_A_READ = 40, 1.5
BURST = 5000
PROTOBUF = {"content-type": "application/x-protobuf"}

Times = dict[str, list[float]]


@contextmanager
def place(home: Path, kind: str) -> Iterator[tuple[Path, Database | None]]:
    (data := home / kind / "data").mkdir(parents=True, exist_ok=True)
    with postgres(home / kind / "server") if kind == "postgresql" else nullcontext() as database:
        yield data, database


def fill_once(home: Path, kind: str, traces: int) -> None:
    if (done := home / kind / "filled").exists():
        return
    if done.parent.exists():
        raise RuntimeError(f"{done.parent} is only partly filled. Delete it.")
    with place(home, kind) as (data, database):
        sqlite = URL.create("sqlite", database=str(data / "pilothouse.db"))
        fill(make_url(database.url).set(drivername="postgresql+psycopg") if database else sqlite, traces)
    done.touch()


def copies(batches: list[bytes], shift_s: float) -> Iterator[bytes]:
    prefix = random.SystemRandom().randbytes(4)
    for batch in batches:
        request = ExportTraceServiceRequest.FromString(batch)
        for span in request.resource_spans[0].scope_spans[0].spans:
            span.trace_id = prefix + span.trace_id[4:]
            span.start_time_unix_nano += int(shift_s * 1e9)
            span.end_time_unix_nano += int(shift_s * 1e9)
        yield request.SerializeToString()


def keep_sending(url: str, headers: dict[str, str], reader: Connection) -> None:
    """Until the reader says to stop, and then tells it how long each batch waited for its reply."""
    batches, _ = workload(1000, "arriving", ago=(30, 60))
    reader.send("ready")
    began, waits = time.monotonic(), []
    with httpx.Client(base_url=url, headers=headers | PROTOBUF, trust_env=False, timeout=60) as http:
        while True:
            for batch in copies(batches, time.monotonic() - began):
                if reader.poll(max(0, began + len(waits) * BATCH / ARRIVING_PER_SECOND - time.monotonic())):
                    rate = len(waits) * BATCH / (time.monotonic() - began)
                    print(f"Spans arrived at {rate:,.0f} a second.", file=sys.stderr)
                    return reader.send(waits)
                waits.append(http.post("/v1/traces", content=batch).raise_for_status().elapsed.total_seconds() * 1e3)


def time_reads(target: Pilothouse) -> Times:
    wanted, (sender, reader) = reads(target, ROUNDS), multiprocessing.Pipe()
    for name in ("Tools", "An agent's runs"):  # The first of each loads libraries and a range of measures.
        wanted[name](0)
    arguments = str(target.http.base_url), dict(target.http.headers), reader
    multiprocessing.Process(target=keep_sending, args=arguments, daemon=True).start()
    reader.close()
    sender.recv()
    times: Times = {name: [] for name in wanted}
    for number in range(ROUNDS):
        for name, read in wanted.items():
            if sum(times[name]) < SECONDS_FOR_A_READ * 1e3:
                time.sleep(random.uniform(0, 0.02))  # So that reads fall at any point of a batch.
                began = time.perf_counter()
                read(number)
                times[name].append((time.perf_counter() - began) * 1e3)
    sender.send("stop")
    return times | {"A batch of 512, until its reply": sender.recv()}


def ingest_costs(server: Server) -> Figures:
    """One exporter at full speed into the full store. The costs include the work that goes on after the replies."""
    batches, _ = workload(BURST, str(time.time()), ago=(60, 300))
    server.wait(server.idle)
    before, began = server.costs(), time.perf_counter()
    server.send(batches)
    server.target.newest(0, "customer")
    rate = BURST * SPANS / (time.perf_counter() - began)
    server.wait(server.idle)
    return {"ingest, spans/s": rate} | server.costs_for_each(BURST * SPANS, before)


def peak_memory(server: Server) -> float:
    status = Path(f"/proc/{server.root.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB


def measure(target: Pilothouse) -> tuple[Figures, Times]:
    with running(target, 900, {}, "start") as server:
        figures, expected = ingest_costs(server), target.dashboard(0)
        # Of the whole store, since the growth of a few seconds depends on what was free.
        figures["for each span: disk, bytes"] = server.costs()["disk, bytes"] / expected / SPANS
    began = time.perf_counter()
    with running(target, 900, {}, "restart") as server:
        if (counted := target.dashboard(0)) != expected:
            raise RuntimeError(f"The dashboard counted {counted:,} traces after the restart, and {expected:,} before.")
        figures |= {"traces": counted, "from kill -9 to a dashboard, s": time.perf_counter() - began}
        times = time_reads(target)
        return figures | {"the server's peak memory, MB": peak_memory(server)} | for_a_billion(figures), times


def for_a_billion(figures: Figures) -> Figures:
    """The sums of docs/scale.md."""
    each = {name.removeprefix("for each span: "): value for name, value in figures.items()}
    per_second = 1e9 / (30 * 86400)
    sums = {
        "% of a core": (each["CPU, µs"] + each.get("PostgreSQL's CPU, µs", 0)) * per_second / 1e4,
        "disk, GB": each["disk, bytes"],
        "log, GB a day": each.get("PostgreSQL's log, bytes", 0) / 30,
        "times that rate that one writer takes": figures["ingest, spans/s"] / per_second,
    }
    return {f"a billion spans a month: {name}": value for name, value in sums.items() if value}


def print_tables(results: dict[str, tuple[Figures, Times]]) -> None:
    def spread(samples: list[float]) -> str:
        return f"{median(samples):,.1f}" + (f" ({quantiles(samples, n=20)[-1]:,.0f})" if len(samples) >= 20 else "")

    figures, times = zip(*results.values(), strict=True)
    print(f"\n| Median (p95), ms | {' | '.join(results)} | ratio |\n|---|{'--:|' * (len(results) + 1)}")
    for row in times[0]:
        ratio = median(times[-1][row]) / median(times[0][row])
        print(f"| {row} | {' | '.join(spread(each[row]) for each in times)} | {ratio:.1f}x |")
    print(f"\n| | {' | '.join(results)} |\n|---|{'--:|' * len(results)}")
    for row in figures[-1] | figures[0]:
        print(f"| {row} | {' | '.join(f'{each[row]:,.1f}' if row in each else '' for each in figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--traces", type=int, default=1_000_000)
    parser.add_argument("--port", type=int, default=7100)
    parser.add_argument("--keep", type=Path, help="a folder for the stores; as root, one that others may enter")
    parser.add_argument("--only-fill", action="store_true", help="times nothing, so other work may go on beside it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as temporary:
        Path(temporary).chmod(0o755)  # As root, PostgreSQL runs as another user.
        home, results = (args.keep or Path(temporary)).resolve(), {}
        with ProcessPoolExecutor() as pool:
            list(map(Future.result, [pool.submit(fill_once, home, kind, args.traces) for kind in args.databases]))
        for kind in [] if args.only_fill else args.databases:
            with place(home, kind) as (data, database):
                results[kind] = measure(
                    Pilothouse(Path(sys.executable).with_name("pilothouse"), args.port, data, database)
                )
    if results:
        print_tables(results)


if __name__ == "__main__":
    main()
