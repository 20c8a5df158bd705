"""The commands, run in this process. What starting one costs is in benchmarks/commands.py."""

import json
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from io import BytesIO, TextIOWrapper
from typing import Any
from unittest.mock import patch

from typer.main import get_command

from benchmarks.everything.doors import props
from benchmarks.everything.doors.command_lines import LINES
from benchmarks.everything.filling.evaluations import catalog_document, scenarios
from benchmarks.everything.filling.traces import batch
from benchmarks.everything.meter import Outcome
from benchmarks.everything.operation import Operation, Phase, Refused
from benchmarks.everything.stage import REPOSITORY, Stage
from pilothouse.cli.main import commands, main
from tests.support import processes
from tests.support.facade import key_with
from tests.support.members import PASSWORD
from tests.support.sandboxes import boot

SHOP = processes.REPOSITORY / "tests/apps/fastapi_shop"
FILES: dict[str, Callable[[Stage], str]] = {
    "traces.json": lambda stage: json.dumps(batch(props.traces(stage))),
    "report.json": lambda stage: json.dumps(props.report(stage)["report"]),
    "suite.json": lambda stage: json.dumps({"suite": "From a file", "scenarios": scenarios(stage.writer, 3)[1:]}),
    "catalog.json": lambda stage: catalog_document(stage.writer, "from-a-file", stage.ids["agent_slug"], 3, 20),
    "candidates.json": lambda stage: json.dumps({"candidates": [{"prompt": stage.writer.sentence()}]}),
    "secrets.env": lambda stage: f"FROM_A_FILE={stage.writer.key() * 2}\n",
}
MADE_FOR_ONE: dict[str, Callable[[Stage], str]] = {
    "question": props.question,
    "spare_key": lambda stage: key_with(stage.http)["id"],
    "spare_sandbox": lambda stage: boot(stage.http, REPOSITORY)["id"],
}


def names() -> set[str]:
    def below(command: Any, words: list[str]) -> Iterator[str]:
        if not hasattr(command, "commands"):
            yield " ".join(words)
        for name, each in getattr(command, "commands", {}).items():
            yield from below(each, [*words, name])

    return set(below(get_command(commands), []))


def operations(stage: Stage, phase: Phase) -> Iterator[Operation]:
    known = names()
    for line in LINES[phase]:
        group, command, *_ = [*line.split(), ""]
        name = group if group in known else f"{group} {command}"
        yield Operation(name, partial(_prepared, stage, line))


def _prepared(stage: Stage, line: str) -> partial[Outcome]:
    for name in FILES.keys() & line.split():
        (stage.files / name).write_text(FILES[name](stage))
    made = {name: make(stage) for name, make in MADE_FOR_ONE.items() if f"{{{name}}}" in line}
    values = stage.ids | made | {"key": stage.key, "receiver": stage.receiver.url, "shop": SHOP}
    line, _, typed = line.format(**values).partition(" < ")
    return partial(_run, stage, shlex.split(line), typed or PASSWORD)


def _run(stage: Stage, arguments: list[str], typed: str) -> Outcome:
    output, errors = TextIOWrapper(BytesIO(), write_through=True), TextIOWrapper(BytesIO(), write_through=True)
    process = patch.multiple(sys, argv=["pilothouse", *arguments], stdin=TextIOWrapper(BytesIO(typed.encode())))
    with process, chdir(stage.files), redirect_stdout(output), redirect_stderr(errors):
        try:
            main()
        except SystemExit as exit:
            if exit.code:
                raise Refused((errors.buffer.getvalue() or output.buffer.getvalue()).decode()[-220:]) from None
    return Outcome(output.buffer.tell())
