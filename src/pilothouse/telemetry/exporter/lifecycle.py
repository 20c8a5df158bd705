"""Keeps each instrumentation working across a fork, and empties it however the process ends."""

import atexit
import os
import time
from collections.abc import Hashable
from functools import cache, wraps
from typing import NoReturn

from pilothouse.telemetry.exporter.processor import DEADLINE_SECONDS, Instrumentation

installed: dict[Hashable, Instrumentation] = {}


@cache
def watch_process() -> None:
    atexit.register(_finish)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_start_afresh)
    leave = os._exit

    # Forked workers (multiprocessing, Celery, RQ) end in os._exit, which runs no exit handler.
    @wraps(leave)
    def finish_and_leave(status: int) -> NoReturn:
        try:
            _finish()
        finally:
            leave(status)

    os._exit = finish_and_leave


def _start_afresh() -> None:
    for instrumentation in installed.values():
        instrumentation.start_afresh()


def _finish() -> None:
    deadline = time.monotonic() + DEADLINE_SECONDS
    for instrumentation in list(installed.values()):
        instrumentation.shutdown(max(0, deadline - time.monotonic()))
