"""What a process loads before its first request, and how the routes follow."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from fastapi.routing import iter_route_contexts

from pilothouse.app.api import Api
from pilothouse.app.routers import AGENT_ROUTERS, GATEWAY_ROUTERS, TRACE_ROUTERS
from tests.support.processes import clean_environment

ROUTERS = TRACE_ROUTERS | AGENT_ROUTERS | GATEWAY_ROUTERS
HEAVY = """
alembic anthropic argon2 authlib boto3 cryptography grpc jinja2 jsonschema markdown_it mcp openai opentelemetry.sdk
playwright prometheus_client psycopg pyarrow pydantic_ai rich websockets
pilothouse.app.demo pilothouse.assistant pilothouse.catalogs pilothouse.mcp pilothouse.sessions
"""
START = """
import sys
import pilothouse.cli.main, pilothouse.cli.server
from pilothouse import KeysOnly, Pilothouse
from pilothouse.core.database import Base

Pilothouse(auth=KeysOnly(), data_dir=sys.argv[1], secret_key=sys.argv[2]).start()
Base.metadata.sorted_tables  # Fails if a foreign key names a table that only a router imports.
print(*list(sys.modules))
"""


def test_a_start_loads_no_router_or_heavy_library(new_console, tmp_path):
    made = new_console(auth=lambda _: "someone")
    made.start()
    made.close()
    settings = made.platform.settings
    command = [sys.executable, "-c", START, settings.data_dir, settings.secret_key.get_secret_value()]
    loaded = set(subprocess.check_output(command, env=clean_environment(tmp_path), text=True).split())
    assert loaded & {*HEAVY.split(), *(f"pilothouse.{module}" for module in ROUTERS)} == set()


def test_each_route_lies_under_the_paths_of_its_row():
    routers = Api().routers
    for module in ROUTERS:
        for route in iter_route_contexts(import_module(f"pilothouse.{module}").router.routes):
            path = re.sub("{.*?}", "1", route.path or route.original_route.path)
            assert module in routers.needed_for(path), f"Add {path} to the row of {module} in app/routers.py."


def test_the_order_of_the_routes_owes_nothing_to_who_asked_first():
    forwards, at_once = Api(), Api()
    forwards.routers.add_all()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda module: at_once.routers.add([module]), [*reversed(ROUTERS), *ROUTERS]))
    first, second = ([route.original_router for route in api.routes[1:]] for api in (forwards, at_once))
    assert list(map(id, first)) == list(map(id, second))
    assert len(first) == len(ROUTERS)
