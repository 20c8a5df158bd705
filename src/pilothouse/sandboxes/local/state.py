"""A workspace's `state.json`, by which any of the console's processes finds a sandbox, also after a restart."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pilothouse.sandboxes.backend import BootStep
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.local.workspace import Workspace, write_whole

LOCK_POLL_SECONDS = 0.02


class Terminated(Exception):
    def __init__(self) -> None:
        super().__init__("The sandbox was stopped.")


class ProcessRecord(BaseModel):
    pid: int
    # Tells it from a later process with the same id.
    started: float


class BootRecord(BaseModel):
    spec: BootSpec | None = None
    secret_names: list[str] = []
    mode: Literal["sandbox_yml", "spec"] = "sandbox_yml"
    steps: list[BootStep] = []
    resumable_steps: list[str] = []
    failed_step: str | None = None
    kept: bool = False


class State(BaseModel):
    expires_at: datetime
    is_ending: bool = False
    commit: str | None = None
    branch: str | None = None
    port: int | None = None
    processes: dict[str, ProcessRecord] = {}
    # For its databases and its Python, and from the `env` of its `sandbox.yml` and its boot spec.
    variables: dict[str, str] = {}
    boot: BootRecord = BootRecord()


def read_state(workspace: Workspace) -> State:
    try:
        return State.model_validate_json(workspace.state.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        raise Terminated from None


def write_state(workspace: Workspace, state: State) -> None:
    write_whole(workspace.state, state.model_dump_json())


@contextmanager
def changing(workspace: Workspace) -> Iterator[State]:
    """One at a time, across processes. Not to be nested."""
    with _locked(workspace.path / "state.lock", None):
        state = read_state(workspace)
        yield state
        write_state(workspace, state)


@contextmanager
def boot_lock(workspace: Workspace, seconds: float) -> Iterator[None]:
    """Held for a whole boot or removal. The system frees it if the holder dies. It may raise `TimeoutError`."""
    with _locked(workspace.path / "boot.lock", seconds):
        yield


def is_booting(workspace: Workspace) -> bool:
    try:
        with _locked(workspace.path / "boot.lock", 0, is_shared=True):
            return False
    except TimeoutError:
        return True


@contextmanager
def _locked(path: Path, seconds: float | None, *, is_shared: bool = False) -> Iterator[None]:
    import fcntl

    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        raise Terminated from None
    how = (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | (0 if seconds is None else fcntl.LOCK_NB)
    deadline = time.monotonic() + (seconds or 0)
    try:
        while True:
            try:
                fcntl.flock(descriptor, how)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise TimeoutError from None
                time.sleep(LOCK_POLL_SECONDS)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A fork of the host may have a copy of the descriptor.
        os.close(descriptor)
