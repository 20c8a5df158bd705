"""Counts the SQL statements of a call, and on SQLite their steps. Neither depends on the load of the machine."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Engine, Pool, event
from starlette.types import ASGIApp, Receive, Scope, Send

from pilothouse.traces.store.sql import Sql

STEPS_A_TICK = 500


@dataclass
class Tally:
    statements: Counter[str] = field(default_factory=Counter)
    steps: Counter[str] = field(default_factory=Counter)
    latest: str = ""


@dataclass
class Sample:
    ms: float
    cpu_ms: float
    queries: int
    steps: int
    bytes: int
    most_repeated: str
    most_steps: str


@dataclass
class Outcome:
    bytes: int = 0
    ended: float | None = None  # For a call that must wait a while to know that it is over.


# Work that a call hands to a thread or a task inherits it. Pollers and jobs have none, and so are not counted.
_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)
_under_way: list[Tally] = []


def install_counters() -> None:
    event.listen(Engine, "before_cursor_execute", lambda _, cursor, statement, *rest: _count(statement))
    event.listen(Pool, "connect", _watch_steps)
    for method in ("_execute", "copy"):  # The trace store's cursors pass by SQLAlchemy.
        setattr(Sql, method, _counting(getattr(Sql, method)))


def metered(app: ASGIApp) -> ASGIApp:
    """Charges each request to the call that is being measured."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_endless = scope["path"] == "/api/events"
        _tally.set(_under_way[-1] if _under_way and not is_endless else None)
        await app(scope, receive, send)

    return serve


def measure(call: Callable[[], Outcome]) -> Sample:
    _under_way.append(tally := Tally())
    token = _tally.set(tally)
    cpu, began = time.process_time(), time.perf_counter()
    try:
        outcome = call()
    finally:
        _tally.reset(token)
        _under_way.pop()
    seconds, cpu_seconds = (outcome.ended or time.perf_counter()) - began, time.process_time() - cpu
    statements, steps = tally.statements.copy(), tally.steps.copy()
    figures = (seconds * 1000, cpu_seconds * 1000, statements.total(), steps.total(), outcome.bytes)
    return Sample(*figures, _foremost(statements), _foremost(steps))


def _foremost(counts: Counter[str]) -> str:
    return "".join(f"{count}: {' '.join(statement.split())}" for statement, count in counts.most_common(1))


def _count(statement: str) -> None:
    if (tally := _tally.get()) and not statement.startswith("BEGIN"):
        tally.statements[statement] += 1
        tally.latest = statement


def _counting(method: Callable[..., Any]) -> Callable[..., Any]:
    def counted(sql: Sql, statement: str, values: Any) -> Any:
        _count(statement)
        return method(sql, statement, values)

    return counted


def _watch_steps(connection: object, _: object) -> None:
    if isinstance(connection, sqlite3.Connection):
        connection.set_progress_handler(_tick, STEPS_A_TICK)


def _tick() -> None:
    if tally := _tally.get():
        tally.steps[tally.latest] += STEPS_A_TICK
