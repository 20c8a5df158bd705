import ctypes
import sys
import threading
import time

SWEEP_SECONDS = 30


def give_back_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread's arena, so each large job would add its peak for good."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def start_sweeping() -> None:
    """For a process of our own, which would otherwise grow by each new peak of each thread."""

    def sweep() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            give_back_free_memory()

    threading.Thread(target=sweep, name="pilothouse-sweep", daemon=True).start()
