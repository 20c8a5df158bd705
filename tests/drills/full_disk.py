"""`python -m tests.drills.full_disk FOLDER DATABASE` prints the drill's row. It needs a mount namespace of its own."""

import errno
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.drills.ground import drill_ground
from tests.drills.load import Load
from tests.drills.reckoning import Reckoning
from tests.support.postgres import Postgres
from tests.support.processes import wait_for

DISK_BYTES = 96 << 20


def fill(disk):
    with (disk / "ballast").open("ab", buffering=0) as ballast:
        try:
            for _ in range(DISK_BYTES >> 16):
                ballast.write(bytes(1 << 16))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


def drill(folder, database):
    (disk := folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "drill", disk], check=True)
    with ExitStack() as stack:
        url = None
        if database == "PostgreSQL":
            stack.callback((postgres := Postgres()).stop)
            (disk / "tables").mkdir()
            url = postgres.new_database(disk / "tables")
        ground = stack.enter_context(drill_ground(folder, url, disk, is_one_server=True))

        def all_are_refused():
            fill(disk)
            time.sleep(0.2)
            return all(load.ledger.refusals[kind, "disk_full"] >= 3 for kind in ("trace", "picture", "run"))

        with Load(ground) as load:
            load.wait_for_progress(1)
            wait_for(all_are_refused, 120)
            for path in ("/api/traces", "/api/runs", "/api/metrics"):
                load.http.get(path).raise_for_status()
            (disk / "ballast").unlink()
            load.wait_for_progress()
        return Reckoning(load).row(f"a full disk under {database} and the blobs")


if __name__ == "__main__":
    print(json.dumps(drill(Path(sys.argv[1]), sys.argv[2])))
