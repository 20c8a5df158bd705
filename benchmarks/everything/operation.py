"""One thing to time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from benchmarks.everything.meter import Outcome


class Phase(Enum):
    """Every door's reads come before any write, and removals last, so that each finds its records."""

    READ = "read"
    WRITE = "write"
    REMOVE = "remove"


class Refused(Exception):
    """The call did not do its work, so its time would say nothing."""


@dataclass
class Operation:
    name: str  # One of its door's `names()`.
    prepare: Callable[[], Callable[[], Outcome]]  # Makes what the call needs, off the clock, and gives the call.
    variant: str = ""
    most_rounds: float = math.inf
