"""A console with jobs that write what they do to files. The job tests serve it with `--app`."""

import os
import time
from pathlib import Path

from pilothouse import KeysOnly, Pilothouse

NOTES = Path(os.environ["NOTES"])


def note(name, line):
    with (NOTES / name).open("a") as file:
        file.write(f"{line}\n")


def echo(tenant_id, arguments):
    note("echo", f"{tenant_id} {arguments['name']}")


def hold(tenant_id, arguments):
    note("started", os.getpid())
    while not (NOTES / "release").exists():
        time.sleep(0.02)
    note("finished", os.getpid())


def fail_once(tenant_id, arguments):
    first = not (NOTES / "tries").exists()
    note("tries", "failed" if first else "worked")
    if first:
        raise OSError("a passing fault")


console = Pilothouse(auth=KeysOnly(), job_lease=2)
for handler in (echo, hold, fail_once):
    console.platform.jobs.register(handler.__name__, handler)
if "TICK" in os.environ:
    console.platform.jobs.schedule("tick", "* * * * * *", lambda: note("ticks", int(time.time())))
