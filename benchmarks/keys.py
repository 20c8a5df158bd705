"""What checking an API key costs, as a share of a request for the list of traces: `python benchmarks/keys.py`.

The console is called in this process, so no network or server pads the request's time. It takes two minutes.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from starlette.requests import Request
from starlette.types import Message
from workload import workload

from pilothouse import Members, Pilothouse
from pilothouse.access.authentication import PLATFORM, authenticate
from pilothouse.access.caller import Caller
from pilothouse.access.keys import create_key
from pilothouse.access.members.managing import create_member
from pilothouse.access.members.schemas import NewMember
from pilothouse.access.schemas import NewApiKey
from pilothouse.traces.ingest import ingest_otlp

OTHER_KEYS = 500
PAUSE_SECONDS = 1.05


async def list_traces(console: Pilothouse, token: str) -> tuple[float, float]:
    """The time of the check and of the whole request, in ms. The console finds the check done, and goes on."""
    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {token}".encode())]
    scope: dict[str, Any] = {"type": "http", "method": "GET", "scheme": "http", "headers": headers}
    scope |= {"path": "/api/traces", "root_path": "", "query_string": b"", PLATFORM: console.platform}

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(message: Message) -> None:
        if message.get("status", 200) != 200:
            raise RuntimeError(f"The list answered {message['status']}.")

    began = time.perf_counter()
    await authenticate(Request(scope))
    checked = time.perf_counter()
    await console(scope, receive, send)
    return (checked - began) * 1e3, (time.perf_counter() - began) * 1e3


async def measure(console: Pilothouse, token: str, seconds: int) -> Iterator[str]:
    for _ in range(20):
        await list_traces(console, token)
    busy, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        busy.append(await list_traces(console, token))
    idle = []
    for _ in range(seconds):
        await asyncio.sleep(PAUSE_SECONDS)
        idle.append(await list_traces(console, token))
    # The mean, since a median would leave out a look-up that comes now and then.
    in_use = [sum(column) / len(column) for column in zip(*busy, strict=True)]
    after_a_pause = [median(column) for column in zip(*idle, strict=True)]
    return (f"{check:.3f} | {whole:.2f} | {check / whole:.1%}" for check, whole in (in_use, after_a_pause))


def keys_of(console: Pilothouse) -> dict[str, str]:
    platform = console.platform
    own = platform.own_caller()
    for number in range(OTHER_KEYS):
        create_key(platform, own, NewApiKey(name=f"Other {number}"))
    made = create_member(platform, own, NewMember(email="ada@example.com", role="admin", password="made-up password"))
    member = Caller(platform.policy, own.tenant_id, platform.directory.look_up(made.id))
    makers = {"the command line": own, "a member": member}
    return {name: create_key(platform, maker, NewApiKey(name=name)).token for name, maker in makers.items()}


def report(name: str, database_url: str | None, traces: int, seconds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        console = Pilothouse(auth=Members(), data_dir=folder, database_url=database_url, secret_key="made-up-" * 4)
        with closing(console):
            for batch in workload(traces, "keys", ago=(300, 20 * 3600))[0]:
                ingest_otlp(console.traces, console.platform.own_caller(), batch)
            for maker, token in keys_of(console).items():
                print(f"| {name} | {maker} | {' | '.join(asyncio.run(measure(console, token, seconds)))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=2000)
    parser.add_argument("--seconds", type=int, default=10, help="how long to measure each case")
    given = parser.parse_args()
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    from tests.support.postgres import Postgres

    print("| Database | Key made by | Check, ms | List, ms | Share | After a pause: check | List | Share |")
    print("|---" * 8 + "|")
    report("SQLite", None, given.traces, given.seconds)
    postgres = Postgres(durable=True)
    try:
        report("PostgreSQL", postgres.new_database(), given.traces, given.seconds)
    finally:
        postgres.stop()


if __name__ == "__main__":
    main()
