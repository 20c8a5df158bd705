"""glibc keeps what is freed, in an arena for each thread, so a server would grow by each new peak of each thread."""

import ctypes
import sys
import threading
import time

TRIM_SECONDS = 30
_M_ARENA_MAX = -8


def give_back_free_memory() -> None:
    _call_glibc("malloc_trim", 0)


def keep_memory_flat() -> None:
    """For a process of our own, before it has threads. Only the main arena can be trimmed whole."""

    def keep_trimming() -> None:
        while True:
            time.sleep(TRIM_SECONDS)
            give_back_free_memory()

    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    threading.Thread(target=keep_trimming, name="pilothouse-trim", daemon=True).start()


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
