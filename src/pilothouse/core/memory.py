import ctypes
import gc
import sys
import threading
import time

SWEEP_SECONDS = 60


def give_back_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread's arena, so each large job would add its peak for good."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def start_sweeping() -> None:
    """For a process of our own. Python collects old cycles only once they add a quarter to its objects."""

    def sweep() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            gc.collect()
            give_back_free_memory()

    threading.Thread(target=sweep, name="pilothouse-sweep", daemon=True).start()
