"""Runs an app that mounts a console, under a real server."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import httpx

from tests.support.processes import REPOSITORY, client, free_port, wait_for

EXAMPLES = REPOSITORY / "examples"
PASSWORD = "made-up-staff-password"
INGEST_KEY = "made-up-ingest-key-0123456789"


class HostApp:
    def __init__(self, folder, env, ready_at="/pilothouse/healthz"):
        self.folder, self.env, self._ready_at = folder, env, ready_at
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = client(self.url)
        self.process = None

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def python(self, *arguments, **env):
        done = subprocess.run(
            [sys.executable, *arguments],
            env=self.env | env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def serve(self, server, *arguments):
        address = ["--port", str(self.port)] if server == "uvicorn" else ["--bind", f"127.0.0.1:{self.port}"]
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", server, *address, *arguments],
                env=self.env,
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        wait_for(self._is_ready, 120)

    def ask(self, question="Where is my order 1042?"):
        return self.http.post("/ask", params={"question": question}).raise_for_status().json()["answer"]

    def sign_in(self, username="staff", password=PASSWORD):
        self.http.get("/sign-in")
        form = {"username": username, "password": password, "csrfmiddlewaretoken": self.http.cookies.get("csrftoken")}
        return self.http.post("/sign-in", data=form)

    def traces(self, **filters):
        page = self.http.get("/pilothouse/api/traces", params=filters).raise_for_status().json()
        return [trace for trace in page["traces"] if trace["complete"]]

    def stop(self):
        self.http.close()
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)  # The group that `serve` made: the server and its workers.
            self.process.wait()

    def _is_ready(self):
        assert self.process.poll() is None, self.output
        try:
            return self.http.get(self._ready_at).is_success
        except httpx.TransportError:
            return False
