"""Runs one step of a boot: its log, its time limit, its commands and its record."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import now
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.local import processes
from pilothouse.sandboxes.local.log_file import CHUNK_BYTES
from pilothouse.sandboxes.local.logs import StepLog, size_of, tail_of
from pilothouse.sandboxes.local.manifest import knowing_the_token
from pilothouse.sandboxes.local.state import Terminated, changing, read_state
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.scoring.text import one_line

STEP = "step"
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Deadline:
    at: float
    # What to say once it has passed.
    complaint: str

    def check(self, awaited: str) -> None:
        if time.monotonic() >= self.at:
            raise BootFailed(f"{self.complaint} {awaited}")


@dataclass(frozen=True)
class RunningStep:
    """What a step does may raise `BootFailed` with a sentence. The step's name and its log are then added."""

    workspace: Workspace
    name: str
    log: StepLog
    scrubber: Scrubber
    deadline: Deadline

    def shell(self, command: str, env: Mapping[str, str]) -> None:
        self.log.say(f"$ {command}")
        self.run(["/bin/sh", "-c", command], env, f"`{self.shown(command)}`")

    def shown(self, text: str) -> str:
        return one_line(self.scrubber.scrub(text), 200)

    def run(self, argv: Sequence[str], env: Mapping[str, str], label: str, **options: Any) -> None:
        """It must exit 0. What it leaves running in its group ends with it."""
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = processes.spawn(self.workspace, STEP, argv, env, **output, **options)
        with process:
            try:
                self._follow(process, f"{label} was still running.")
            except BaseException:
                processes.stop(self.workspace, STEP, grace=2)
                raise
        if process.returncode:
            raise BootFailed(f"{label} {how_it_ended(process.returncode)}.")

    def note(self, detail: str | None) -> None:
        record_step(self.workspace, self.name, detail=detail and self.scrubber.scrub(detail))

    def _follow(self, process: "subprocess.Popen[bytes]", awaited: str) -> None:
        assert process.stdout
        with selectors.DefaultSelector() as selector:
            pipe = selector.register(process.stdout, selectors.EVENT_READ).fd
            while process.poll() is None:
                self.deadline.check(awaited)
                if not selector.select(POLL_SECONDS):
                    continue
                if chunk := os.read(pipe, CHUNK_BYTES):
                    self.log.write(chunk)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(POLL_SECONDS)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            # One read of a full pipe: a daemon may hold it open, and go on writing.
            if selector.select(0):
                self.log.write(os.read(pipe, 16 * CHUNK_BYTES))


def how_it_ended(code: int) -> str:
    return f"exited with status {code}" if code >= 0 else f"was ended by signal {-code}"


def record_step(workspace: Workspace, name: str, **fields: Any) -> None:
    with changing(workspace) as state:
        state.processes.pop(STEP, None)
        state.boot.steps = [step.model_copy(update=fields) if step.name == name else step for step in state.boot.steps]


@contextmanager
def running_step(workspace: Workspace, name: str, scrubber: Scrubber, deadline: Deadline) -> Iterator[RunningStep]:
    path, began = workspace.log_of(name), time.monotonic()
    earlier = size_of(path)

    def finish(**fields: Any) -> None:
        record_step(workspace, name, finished_at=now(), duration_ms=(time.monotonic() - began) * 1000, **fields)

    try:
        with closing(StepLog(path, scrubber)) as log:
            record_step(workspace, name, status="running", started_at=now(), detail=None)
            yield RunningStep(workspace, name, log, scrubber, deadline)
    except (BootFailed, OSError) as failure:
        if read_state(workspace).is_ending:
            raise Terminated from None
        scrubber = knowing_the_token(scrubber, workspace)
        cause = scrubber.scrub(str(failure))
        finish(status="failed", detail=cause)
        raise BootFailed(f"The step {name} failed. {cause}\n\n{tail_of(path, scrubber, earlier)}".strip()) from None
    finish(status="succeeded", detail=None)
