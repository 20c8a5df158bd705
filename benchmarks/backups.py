"""Backup, restore and the move to PostgreSQL, against a plain copy of the files: `python benchmarks/backups.py`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import filling

from pilothouse import KeysOnly, Pilothouse

sys.path.append(str(Path(__file__).parents[1]))

from tests.support.postgres import Postgres
from tests.support.processes import PILOTHOUSE, clean_environment

KEY = "made-up-secret-key-for-benchmarks"


def fill(folder: Path, traces: int) -> None:
    with closing(Pilothouse(auth=KeysOnly(), data_dir=folder, secret_key=KEY)) as console:
        filling.fill(console.platform.database.url, traces)


def timed(label: str, command: list[str | Path], env: dict[str, str], unit: float) -> None:
    began = time.perf_counter()
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    assert status == 0, f"{label} failed."
    print(f"| {label} | {seconds:.1f} | {seconds / unit:.1f}x | {cpu:.1f} | {usage.ru_maxrss / 1000:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=100_000)
    parser.add_argument("--data-dir", type=Path, help="Keeps the console, for a later run.")
    parser.add_argument("--fill", action="store_true", help="Only fill that folder.")
    arguments = parser.parse_args()
    if arguments.fill:
        return fill(arguments.data_dir, arguments.traces)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        source, env = arguments.data_dir or work / "source", clean_environment(work, {"PILOTHOUSE_SECRET_KEY": KEY})
        if not source.exists():  # In a process of its own, whose memory the commands then do not inherit.
            subprocess.run(
                [sys.executable, __file__, "--fill", f"--data-dir={source}", f"--traces={arguments.traces}"],
                env=env,
                check=True,
            )
        began = time.perf_counter()
        shutil.copytree(source, work / "plain")
        os.sync()
        unit, size = time.perf_counter() - began, sum(file.stat().st_size for file in source.glob("*.db"))
        print(f"Copying the data folder, {size / 1e6:.0f} MB, takes {unit:.1f} s.\n")
        print("| | Seconds | Against that | CPU seconds | Peak MB |\n|---|---|---|---|---|")
        postgres = Postgres(durable=True)
        try:
            moved = postgres.new_database()
            steps: dict[str, list[str | Path]] = {
                "Back up SQLite": ["backup", work / "one", "--data-dir", source],
                "Restore to SQLite": ["restore", work / "one", "--data-dir", work / "restored"],
                "Move to PostgreSQL": ["move", "--to", moved, "--data-dir", source],
                "Back up PostgreSQL": ["backup", work / "two", "--database-url", moved],
            }
            for label, step in steps.items():
                timed(label, [*PILOTHOUSE, *step], env, unit)
        finally:
            postgres.stop()
    return None


if __name__ == "__main__":
    main()
