import ctypes
import sys


def give_back_free_memory() -> None:
    """glibc keeps what a thread has freed for that thread's arena, so each large job would add its peak for good."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
