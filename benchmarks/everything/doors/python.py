"""The public Python names, and the methods of their classes. A suite has 3 scenarios for each step of the scale."""

import asyncio
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from opentelemetry.sdk.trace import TracerProvider

import pilothouse
from benchmarks.everything.filling.evaluations import scenarios
from benchmarks.everything.meter import Outcome
from benchmarks.everything.operation import Operation, Phase
from benchmarks.everything.stage import Stage
from tests.support.tenants import SECRET_KEY


def names() -> set[str]:
    found = set(pilothouse.__all__)
    for owner in (pilothouse.Pilothouse, pilothouse.BrowserAccess):
        methods = inspect.getmembers(owner, inspect.isfunction)
        found |= {f"{owner.__name__}.{name}" for name, _ in methods if not name.startswith("_")}
    return found


def operations(stage: Stage, phase: Phase) -> Iterator[Operation]:
    calls = {Phase.READ: _reads, Phase.WRITE: _writes}.get(phase)
    for name, call in (calls(stage) if calls else {}).items():
        yield Operation(name, partial(partial, _outcome_of, call))


def _reads(stage: Stage) -> dict[str, Callable[[], Any]]:
    path, answer = stage.files / "python-suite.json", stage.writer.paragraph()
    path.write_text(json.dumps({"suite": "Python", "scenarios": scenarios(stage.writer, 3 * stage.store.scale)}))
    return {
        "load_suite": lambda: pilothouse.load_suite(path),
        "cases": lambda: pilothouse.cases(path),
        "evaluate": lambda: pilothouse.evaluate(lambda prompt: answer, path),
        "aevaluate": lambda: asyncio.run(pilothouse.aevaluate(lambda prompt: answer, path)),
        "Pilothouse.permitted": lambda: stage.console.permitted(None, "run_agents"),
    }


def _writes(stage: Stage) -> dict[str, Callable[[], Any]]:
    opened: list[pilothouse.Pilothouse] = []
    settings = {"data_dir": stage.store.folder / "data", "database_url": stage.store.database_url}
    settings |= {"auth": pilothouse.Members(), "secret_key": SECRET_KEY, "takes_work": False}

    def look_up(order_id: int) -> str:
        """Finds an order."""
        return str(order_id)

    def start_run() -> None:
        with closing(pilothouse.BrowserAccess(stage.url, stage.key)) as access:
            access.start(stage.ids["agent"], "Hello")

    return {
        "Pilothouse": lambda: opened.append(pilothouse.Pilothouse(**settings)),
        "Pilothouse.tool": lambda: opened[0].tool(look_up),
        "Pilothouse.add_agent": lambda: opened[0].add_agent("Declared", model="gpt-4o-mini", tools=[look_up]),
        "Pilothouse.add_target": lambda: opened[0].add_target("observed-1", str),
        "Pilothouse.start": lambda: opened[0].start(),
        "Pilothouse.close": lambda: opened[0].close(),
        "Pilothouse.instrument": partial(_trace, stage, stage.console.instrument),
        "instrument": partial(_trace, stage, partial(pilothouse.instrument, stage.url, stage.key, capture_bodies=True)),
        "BrowserAccess.start": start_run,
    }


def _trace(stage: Stage, instrument: Callable[..., Any]) -> None:
    """Until 200 spans are stored."""
    provider = TracerProvider()
    instrumentation = instrument(tracer_provider=provider)
    for _ in range(200):
        attributes = {"gen_ai.operation.name": "chat", "gen_ai.prompt": stage.writer.sentence()}
        provider.get_tracer("timing").start_span("chat", attributes=attributes).end()
    assert instrumentation.flush()
    instrumentation.shutdown()


def _outcome_of(call: Callable[[], Any]) -> Outcome:
    call()
    return Outcome()
