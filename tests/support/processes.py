"""Child processes that see an empty home and none of this machine's keys."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

REPOSITORY = Path(__file__).parents[2]
PILOTHOUSE = [sys.executable, "-m", "pilothouse"]


def free_port():
    """Not one of those that the system hands out, nor a sandbox's, since nothing holds it until its server starts."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 10_000 + secrets.randbelow(10_000))):
            return port


def is_listening(port, process):
    assert process.poll() is None, f"{process.args[0]} has ended."
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def clean_environment(home, extra=None):
    home.mkdir(parents=True, exist_ok=True)
    # Far from UTC, so that a time made without its zone shows.
    base = {"PATH": os.environ["PATH"], "HOME": str(home), "TZ": "Asia/Shanghai"}
    base["PYTHONPATH"] = os.pathsep.join([str(REPOSITORY), str(REPOSITORY / "src")])
    return base | {name: str(value) for name, value in (extra or {}).items()}


def wait_for(check, seconds=30):
    """The first truthy answer of `check`."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} seconds."
        time.sleep(0.02)
    return answer


def client(url, key=None, **options):
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    # No certificates to load, which would take longer than most tests.
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False, **options)


class Server:
    """`pilothouse serve` with a folder and a port of its own. `env` may name a PILOTHOUSE_DATA_DIR to share."""

    def __init__(self, folder, *flags, env=None, command="serve"):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        own = {"PILOTHOUSE_DATA_DIR": folder / "data", "PILOTHOUSE_PORT": self.port}
        self.env = clean_environment(folder / "home", own | (env or {}))
        self.data_dir = Path(self.env["PILOTHOUSE_DATA_DIR"])
        self._command = [*PILOTHOUSE, command, *map(str, flags)]
        self._folder = folder
        self.process = None

    @property
    def output(self):
        return (self._folder / "output").read_text()

    def launch(self):
        with (self._folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                self._command, env=self.env, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        return self

    def wait_until_ready(self):
        def ready():
            assert self.process.poll() is None, self.output
            try:
                return http.get("/healthz").is_success
            except httpx.TransportError:
                return False

        with self.client() as http:
            wait_for(ready, 120)
        return self

    def client(self, key=None):
        return client(self.url, key)

    def run(self, *arguments, stdin=""):
        """Another `pilothouse` command on this server's data."""
        return run_pilothouse(*arguments, env=self.env, stdin=stdin)

    def kill(self):
        """As `kill -9` does."""
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()

    def restart(self):
        """On the same port and data, after a clean stop unless it was killed."""
        self.stop()
        self.launch().wait_until_ready()


def run_pilothouse(*arguments, env, stdin=""):
    command = [*PILOTHOUSE, *map(str, arguments)]
    return subprocess.run(
        command, env=env, cwd=env["HOME"], input=stdin, capture_output=True, text=True, timeout=60, check=False
    )
