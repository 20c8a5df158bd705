"""Takes every door's operations in turn."""

import re
from dataclasses import dataclass

from benchmarks.everything.doors import commands, pages, python, routes, tools
from benchmarks.everything.excuses import EXCUSES
from benchmarks.everything.meter import Sample, measure
from benchmarks.everything.operation import Phase
from benchmarks.everything.stage import Stage

DOORS = {"http": routes, "mcp": tools, "cli": commands, "python": python, "page": pages}


@dataclass
class Timed:
    door: str
    name: str
    samples: list[Sample]


@dataclass
class Pass:
    """What one store gave. `timed` and `refused` are by label: the door, the name and any variant."""

    rows: dict[str, int]
    timed: dict[str, Timed]
    refused: dict[str, str]


def measure_all(stage: Stage, doors: list[str], only: str, rounds: int) -> tuple[dict[str, Timed], dict[str, str]]:
    timed, refused = {}, {}
    for phase in Phase:
        # Removals end with HTTP, which has every one of them, the caller's own sign-in too.
        for door in sorted(doors, key=list(DOORS).index, reverse=phase is Phase.REMOVE):
            for operation in DOORS[door].operations(stage, phase):
                label = f"{door} {operation.name} {operation.variant}".strip()
                if not re.search(only, label) or f"{door} {operation.name}" in EXCUSES:
                    continue
                repeats = min(rounds, operation.most_rounds) if phase is Phase.READ else 0
                try:
                    call = operation.prepare()
                    timed[label] = Timed(door, operation.name, [measure(call) for _ in range(1 + repeats)])
                except Exception as error:  # One that has rotted must not hide the rest.
                    refused[label] = " ".join(f"{type(error).__name__}: {error}".split())[:240]
                if phase is not Phase.READ:
                    stage.settle()
    return timed, refused
