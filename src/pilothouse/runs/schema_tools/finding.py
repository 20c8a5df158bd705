"""`engine="auto"`: the one engine of this process whose database has a table, wherever the app keeps it."""

import gc
from typing import Any

from sqlalchemy import Engine, Table, inspect
from sqlalchemy.exc import SQLAlchemyError

from pilothouse.core.forking import ForkSafePool
from pilothouse.runs.schema_tools.connecting import Connector
from pilothouse.runs.tools.tool import ToolError

AUTO = "auto"


class NoEngine(ToolError):
    pass


def find_connector(table: Table) -> Connector:
    """It blocks, and asks each of the app's databases."""
    # An instance refers to its class. Holding every object would break a tuple that another thread is still building.
    kinds = (Engine, *Engine.__subclasses__())
    engines: list[Engine] = [each for each in gc.get_referrers(*kinds) if type(each) in kinds]
    found: dict[tuple[object, ...], Connector] = {}
    for engine in engines:
        place = (engine.url.get_backend_name(), engine.url.host, engine.url.port, engine.url.database)
        is_the_consoles = isinstance(engine.pool, ForkSafePool)
        if not is_the_consoles and place not in found and _has(connector := Connector(_usable(engine)), table):
            found[place] = connector
    if len(found) != 1:
        cause = f"{len(found)} of the app's databases have" if found else "No database that the app has opened has"
        raise NoEngine(f"Nothing was read. {cause} the table {table.name}. Its schema tools must name their engine=.")
    return found.popitem()[1]


def _usable(engine: Engine) -> Any:
    if not engine.dialect.is_async:
        return engine
    from sqlalchemy.ext.asyncio import AsyncEngine

    return AsyncEngine(engine)


def _has(connector: Connector, table: Table) -> bool:
    try:
        return connector.run_now(lambda connection: inspect(connection).has_table(table.name, table.schema))
    except (SQLAlchemyError, OSError):
        return False
