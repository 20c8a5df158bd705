"""A sandbox's processes. Each leads a group and is recorded under a name, so that any console process can stop it."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import psutil

from pilothouse.sandboxes.local.state import ProcessRecord, Terminated, changing, read_state
from pilothouse.sandboxes.local.workspace import Workspace

# Children inherit these, which finds one that left its group, or that a crash kept from being recorded.
SESSION_ID, PROCESS_NAME = "PILOTHOUSE_SANDBOX_SESSION_ID", "PILOTHOUSE_SANDBOX_PROCESS"
GRACE_SECONDS, KILL_SECONDS, POLL_SECONDS = 10, 5, 0.02


def spawn(
    workspace: Workspace, name: str, argv: Sequence[str], env: Mapping[str, str], **options: Any
) -> "subprocess.Popen[bytes]":
    """In the checkout, with exactly `env` and the two marks. `options` are Popen's. It may raise `Terminated`."""
    marked = {**env, SESSION_ID: workspace.sandbox_id, PROCESS_NAME: name}
    defaults: dict[str, Any] = {"cwd": workspace.app, "stdin": subprocess.DEVNULL}
    with changing(workspace) as state:
        if state.is_ending:
            raise Terminated
        process = subprocess.Popen(argv, env=marked, start_new_session=True, **defaults | options)
        with suppress(psutil.NoSuchProcess):
            state.processes[name] = ProcessRecord(pid=process.pid, started=_started(psutil.Process(process.pid)))
    return process


def collect(process: "subprocess.Popen[bytes]") -> threading.Thread:
    """So that it leaves no zombie, whoever stops it. The thread ends with it."""
    thread = threading.Thread(target=process.wait, name="pilothouse-sandbox", daemon=True)
    thread.start()
    return thread


def is_running(workspace: Workspace, name: str) -> bool:
    record = _records(workspace, name).get(name)
    leader = _leader(record) if record else None
    return leader is not None and _is_alive(leader)


def stop(workspace: Workspace, name: str | None = None, grace: float = GRACE_SECONDS) -> bool:
    """Ends the named process and all that it started, or all of the sandbox's. False if one is left."""
    records = _records(workspace, name)
    for sent, seconds in (signal.SIGTERM, grace), (signal.SIGKILL, KILL_SECONDS):
        deadline = time.monotonic() + seconds
        # A process may start another as it ends, so only an empty search is the end.
        while found := list(_members(workspace, name, records)):
            for process in found:
                with suppress(psutil.Error):
                    process.send_signal(sent)
            while any(map(_is_alive, found)) and time.monotonic() < deadline:
                time.sleep(POLL_SECONDS)
            if time.monotonic() >= deadline:
                break
        else:
            with suppress(Terminated), changing(workspace) as state:
                state.processes = {key: each for key, each in state.processes.items() if records.get(key) != each}
            return True
    return False


def listens_on(workspace: Workspace, name: str, port: int) -> bool | None:
    """Whether the named process, or one that it started, has the port. None where the system does not say."""
    answer: bool | None = False
    for process in _members(workspace, name, _records(workspace, name)):
        try:
            sockets = process.net_connections("tcp")
        except psutil.AccessDenied:
            answer = None
        except psutil.NoSuchProcess:
            continue
        else:
            if any(each.status == psutil.CONN_LISTEN and each.laddr and each.laddr.port == port for each in sockets):
                return True
    return answer


def _records(workspace: Workspace, name: str | None) -> dict[str, ProcessRecord]:
    try:
        return {key: record for key, record in read_state(workspace).processes.items() if name in (None, key)}
    except Terminated:
        return {}


def _members(workspace: Workspace, name: str | None, records: Mapping[str, ProcessRecord]) -> Iterator[psutil.Process]:
    """Those in a recorded group or with the marks, and those in the group of a marked one whose leader has gone."""
    leaders = [leader for record in records.values() if (leader := _leader(record))]
    yield from filter(_is_alive, leaders)
    groups, recorded = {leader.pid for leader in leaders}, {record.pid for record in records.values()}
    unsure = []
    for pid in set(psutil.pids()) - groups - {0, os.getpid()}:
        with suppress(psutil.Error, OSError):
            process, group = psutil.Process(pid), os.getpgid(pid)
            if group in groups or _is_marked(process, workspace, name):
                groups |= recorded & {group}
                if _is_alive(process):
                    yield process
            elif group in recorded:
                unsure.append((process, group))
    yield from (process for process, group in unsure if group in groups and _is_alive(process))


def _is_marked(process: psutil.Process, workspace: Workspace, name: str | None) -> bool:
    marks = process.environ()
    return marks.get(SESSION_ID) == workspace.sandbox_id and name in (None, marks.get(PROCESS_NAME))


def _leader(record: ProcessRecord) -> psutil.Process | None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(record.pid)
        if abs(_started(process) - record.started) < 0.005:
            return process
    return None


def _started(process: psutil.Process) -> float:
    """Linux counts from the machine's boot, whose time moves when the clock is set."""
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
