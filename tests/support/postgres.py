"""A real PostgreSQL server of the tests' own, in a temporary folder."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.processes import REPOSITORY, free_port

PASSWORD = "made-up-Pg-password-4471"


def find_binaries():
    finder = subprocess.run([REPOSITORY / "scripts/find-postgres"], capture_output=True, text=True, check=False)
    assert finder.returncode == 0, "PostgreSQL is not installed. `make services` installs it."
    return Path(finder.stdout.strip())


class Postgres:
    def __init__(self, *, durable=False, kept_in=None):
        """Benchmarks want commits that reach the disk, and may keep the databases in a folder for a later run."""
        self._binaries = find_binaries()
        self._folder = kept_in or Path(tempfile.mkdtemp(prefix="pilothouse-postgres-"))
        self._is_kept = kept_in is not None
        self._port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        if not (self._folder / "data").exists():
            self._run(
                "initdb", "-U", "pilothouse", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-locale", "-N"
            )
        # Far from UTC, so that a time stored without its zone shows.
        self._options = (
            f"-h 127.0.0.1 -p {self._port} -k '' -c timezone=Asia/Tokyo -c fsync={durable} -c max_connections=200"
        )
        self.start()

    def start(self):
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", self._options)

    def halt(self, mode):
        """Until `start`. After the mode `immediate` it recovers as from a crash."""
        self._run("pg_ctl", "stop", "--wait", "-m", mode)

    def new_database(self, folder=None):
        """With a folder, its tables are kept there."""
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            if folder:
                connection.execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
            connection.execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'DEFAULT'}")
        return self.url(name)

    def stop(self):
        self.halt("fast" if self._is_kept else "immediate")
        if not self._is_kept:
            shutil.rmtree(self._folder)

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def url(self, name):
        return f"postgresql://pilothouse:{PASSWORD}@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
