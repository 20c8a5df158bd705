"""Loads, beside the first requests, what they would otherwise wait for."""

import os
import threading
from collections.abc import Callable

THREAD_NAME = "pilothouse-warm"
LONGEST_WAIT_SECONDS = 10


def warm_up(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name=THREAD_NAME, daemon=True).start()


def _finish_before_fork() -> None:
    """A child that is forked in the middle of an import gets half a module, and a lock that nobody will release."""
    for thread in threading.enumerate():
        if thread.name == THREAD_NAME and thread.is_alive() and thread is not threading.current_thread():
            thread.join(LONGEST_WAIT_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_before_fork)
