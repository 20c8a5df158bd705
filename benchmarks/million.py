"""Pilothouse with a million traces in the window and 2,000 spans a second arriving: `python benchmarks/million.py`.

Loading takes about ten minutes and 6 GB. With `--data-dir` the store is kept, and a later run reads it again.
"""

import argparse
import json
import multiprocessing
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median, quantiles

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from servers import MB, Figures, Server, running, size
from targets import Pilothouse
from workload import BATCH, NEEDLES, SPANS, WEEK, workload

ROUND = 5000
ARRIVING_PER_SECOND = 2000
READS = 100
RARE = "xylophone"
PROTOBUF = {"content-type": "application/x-protobuf"}


def copies(batches: list[bytes], number: int, shift_s: float) -> Iterator[bytes]:
    """Writing prose is slower than storing it, so one round's text is used again under new ids and times."""
    shift_ns, suffix = int(shift_s * 1e9), random.Random(number).randbytes(4)
    for place, batch in enumerate(batches):
        request = ExportTraceServiceRequest.FromString(batch)
        spans = request.resource_spans[0].scope_spans[0].spans
        for span in spans:
            span.trace_id = suffix + span.trace_id[4:]
            span.start_time_unix_nano += shift_ns
            span.end_time_unix_nano += shift_ns
        if place == 0 and number % 20 == 0:
            spans[0].status.code, spans[0].status.message = spans[0].status.STATUS_CODE_ERROR, RARE
        yield request.SerializeToString()


def load(server: Server, traces: int) -> None:
    rounds = traces // ROUND
    slice_s = (WEEK - 12 * 3600) / rounds
    batches, _ = workload(ROUND, "million", ago=(300, 300 + slice_s))
    began = time.perf_counter()
    for number in range(rounds):
        server.send(list(copies(batches, number, -slice_s * (rounds - 1 - number))))
        print(f"\r{(number + 1) * ROUND:,} traces, {time.perf_counter() - began:.0f} s", end="", file=sys.stderr)


def keep_sending(url: str, ready: Event, stop: Event) -> None:
    batches, _ = workload(1000, "arriving", ago=(30, 60))
    ready.set()
    began, sent = time.monotonic(), 0
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        for number in range(1000):
            for batch in copies(batches, random.getrandbits(40) * 20 + 1, number * 3):
                if stop.wait(max(0, began + sent / ARRIVING_PER_SECOND - time.monotonic())):
                    print(f"Spans arrived at {sent / (time.monotonic() - began):,.0f} a second.", file=sys.stderr)
                    return
                http.post("/v1/traces", content=batch, headers=PROTOBUF).raise_for_status()
                sent += BATCH


def reads(target: Pilothouse) -> dict[str, tuple[str, Callable[[int], object]]]:
    """Each with the row of peers.py that it is held against."""
    ages = (time.time() - WEEK * share / 110 for share in range(READS))
    ids = [target.call("/api/traces", per_page=1, until=int(moment))["traces"][0]["trace_id"] for moment in ages]
    hit, miss, dashboard = "text search, hit, ms", "text search, miss, ms", "7-day dashboard, ms"
    return {
        "list of 50": ("list of 50, ms", target.newest),
        "one trace": ("one trace, ms", lambda i: target.trace(ids[i])),
        "search, rare word": (hit, lambda i: target.newest(i, RARE)),
        "search, word in 1%": (hit, lambda i: target.newest(i, NEEDLES[i % len(NEEDLES)])),
        "search, common word": (hit, lambda i: target.newest(i, "customer")),
        "search, rare and common word": (hit, lambda i: target.newest(i, f"customer {RARE}")),
        "search, common phrase": (hit, lambda i: target.newest(i, '"without warning"')),
        "search, missing word": (miss, lambda i: target.newest(i, f"zqxjkv{i}")),
        "7-day dashboard": (dashboard, target.dashboard),
        "7-day dashboard, one agent": (dashboard, lambda _: target.call("/api/metrics", range="7d", agent="billing")),
    }


def time_reads(server: Server, target: Pilothouse, peer: Figures) -> None:
    wanted, ready, stop = reads(target), multiprocessing.Event(), multiprocessing.Event()
    sender = multiprocessing.Process(target=keep_sending, args=(str(target.http.base_url), ready, stop))
    sender.start()
    ready.wait()
    times: dict[str, list[float]] = {name: [] for name in wanted}
    try:
        for number in range(READS):
            for name, (_, read) in wanted.items():
                time.sleep(random.uniform(0, 0.04))  # So that reads fall at any point of a batch.
                began = time.perf_counter()
                read(number)
                times[name].append((time.perf_counter() - began) * 1e3)
    finally:
        stop.set()
        sender.join()
    print("| | median, ms | p95, ms | better peer, idle at 5,000 |\n|---|--:|--:|--:|")
    for name, samples in times.items():
        theirs = f"{peer[wanted[name][0]]:.1f}" if peer else ""
        print(f"| {name} | {median(samples):.1f} | {quantiles(samples, n=20)[-1]:.1f} | {theirs} |")


def peak_memory(server: Server) -> float:
    status = Path(f"/proc/{server.root.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB


def measure(data: Path, traces: int, port: int, peer: Figures) -> None:
    target, figures = Pilothouse(Path(sys.executable).with_name("pilothouse"), port, data), {}
    with running(target, 900, figures, "start") as server:
        if not target.newest(0):
            load(server, traces)
            print(f"\nLoaded: {size(data) / traces / SPANS:,.0f} bytes a span, peak {peak_memory(server):.0f} MB.")
        expected = target.dashboard(0)
    began = time.perf_counter()
    with running(target, 900, figures, "restart") as server:
        if (counted := target.dashboard(0)) != expected:
            raise RuntimeError(f"The dashboard counted {counted:,} traces after the restart, and {expected:,} before.")
        theirs = f" (the better peer starts in {peer['start until ready, s']:.1f} s)" if peer else ""
        print(f"From a restart to a dashboard of {counted:,} traces: {time.perf_counter() - began:.1f} s{theirs}.")
        time_reads(server, target, peer)
        print(f"Peak memory: {peak_memory(server):.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=1_000_000)
    parser.add_argument("--port", type=int, default=7100)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--peers", type=Path, help="the --json file of peers.py")
    args = parser.parse_args()
    results = json.loads(args.peers.read_text()) if args.peers else {}
    peers = [figures for name, figures in results.items() if name != "pilothouse"]
    best = {row: min(figures[row] for figures in peers) for row in (peers[0] if peers else ())}
    with tempfile.TemporaryDirectory(prefix="benchmark-") as home:
        data = (args.data_dir or Path(home)) / "data"
        data.mkdir(parents=True, exist_ok=True)
        measure(data.resolve(), args.traces, args.port, best)


if __name__ == "__main__":
    main()
