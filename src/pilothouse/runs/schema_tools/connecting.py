"""Runs blocking SQLAlchemy code on the host's engine, sync or async, without holding up an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine, StaticPool

from pilothouse.core.errors import Misconfigured

T = TypeVar("T")


class Connector:
    def __init__(self, engine: Any) -> None:
        if not isinstance(getattr(engine, "sync_engine", engine), Engine):
            raise Misconfigured("Schema tools over SQLAlchemy need engine=, your app's Engine or AsyncEngine.")
        self._engine = engine
        # An async driver's connections belong to the loop that made them, and runs have a loop of their own. So they
        # take none from the host's pool, and keep none. The exception is a database in memory, which has only one.
        self._borrows = isinstance(engine, Engine) or isinstance(engine.pool, StaticPool)
        if not self._borrows:
            apart = Engine(engine.pool.recreate(), engine.dialect, engine.url)
            self._engine = type(engine)(apart.execution_options(**engine.get_execution_options()))

    async def run(self, work: Callable[[Connection], T]) -> T:
        if isinstance(self._engine, Engine):
            return await asyncio.to_thread(self.run_now, work)
        async with self._engine.connect() as connection:
            try:
                result: T = await connection.run_sync(work)
            finally:
                if not self._borrows:
                    await connection.invalidate()
            return result

    def run_now(self, work: Callable[[Connection], T]) -> T:
        if isinstance(self._engine, Engine):
            with self._engine.connect() as connection:
                return work(connection)
        # The host may be declaring its tools inside a running loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, self.run(work)).result()
