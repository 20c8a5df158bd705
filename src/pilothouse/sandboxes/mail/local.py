"""A local sandbox's sink: starts it, and finds a message in its folder."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from pilothouse.sandboxes.databases.inside.mail import FOLDER, HOST, PORT_FILE, sink_port
from pilothouse.sandboxes.local import processes
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.sandboxes.mail import sink
from pilothouse.sandboxes.mail.variables import mail_variables

SINK = "mail"


def ensure_sink(workspace: Workspace) -> dict[str, str]:
    """Gives the variables that lead to it. Its socket listens at once, so there is nothing to wait for."""
    if not processes.is_running(workspace, SINK):
        folder = workspace.path / FOLDER
        folder.mkdir(exist_ok=True)
        with socket.create_server((HOST, 0)) as listener:
            (folder / PORT_FILE).write_text(str(listener.getsockname()[1]), encoding="utf-8")
            _spawn(workspace, listener.fileno(), folder)
    return mail_variables(sink_port(workspace.path))


def newest_message(workspace: Workspace, to: str) -> bytes | None:
    for path in sink.newest_first(workspace.path / FOLDER):
        with suppress(FileNotFoundError), path.open("rb") as file:
            lines = takewhile(lambda line: line.startswith(sink.RECIPIENT), file)
            recipients = (line.removeprefix(sink.RECIPIENT).decode(errors="replace") for line in lines)
            if any(each.strip().casefold() == to.casefold() for each in recipients):
                return path.read_bytes()
    return None


def _spawn(workspace: Workspace, descriptor: int, folder: Path) -> None:
    argv = [sys.executable, "-P", "-S", sink.__file__, str(descriptor), str(folder)]
    env = {"PYTHONPATH": os.pathsep.join(each for each in map(str, sys.path) if Path(each).is_absolute())}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes.collect(processes.spawn(workspace, SINK, argv, env, pass_fds=[descriptor], **quiet))
