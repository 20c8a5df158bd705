"""Run as a script between the console and a stdio server, so that nothing of the server outlives either of them.

It leads a process group of its own, and ends the whole group once the server has exited or the console is gone, even
by kill -9. It imports nothing of ours, so it starts at once.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

POLL_SECONDS = 0.25
GRACE_SECONDS = 0.5


def keep(console_pid: int, command: list[str]) -> None:
    try:
        server = subprocess.Popen(command)
    except OSError as error:
        hint = " Give the program alone as the command, and the rest as its arguments." if " " in command[0] else ""
        sys.exit(f"{command[0]} could not be started: {error.strerror}.{hint}")
    # The pipes are now the server's alone, so that its end is seen at once.
    for descriptor in (0, 1, 2):
        os.close(descriptor)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while server.poll() is None and os.getppid() == console_pid:
        with suppress(subprocess.TimeoutExpired):
            server.wait(POLL_SECONDS)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS if server.poll() is None else GRACE_SECONDS / 10)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])
