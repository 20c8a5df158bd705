"""A command in a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
from contextlib import suppress

from tests.support.processes import PILOTHOUSE


def on_terminal(*arguments, env, columns=80, typing=None):
    """Gives the exit code and the screen without its colours. `typing` is a prompt to wait for, and the reply."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    shown = b""
    with subprocess.Popen([*PILOTHOUSE, *arguments], env=env, start_new_session=True, **streams) as process:
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other side has closed.
            while select.select([screen], [], [], 60)[0] and (more := os.read(screen, 1 << 16)):
                shown += more
                if typing and typing[0].encode() in shown:
                    os.write(screen, f"{typing[1]}\n".encode())
                    typing = None
        os.close(screen)
    return process.returncode, re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).replace("\r\n", "\n")
