"""A shop of each framework, from a repository with no console to an assistant that reads its rows."""

import os
import subprocess
import sys

import psycopg
import pytest
from sqlalchemy import make_url

from tests.support.app_tools import choose_and_boot, sandbox_console
from tests.support.apps import LOGIN, SETTINGS_FILES, app_files, app_repository, mail_receipt, signed_in
from tests.support.facade import call, list_tools, refusal
from tests.support.processes import clean_environment
from tests.support.projects import boot_project, new_project, path_of, try_boot
from tests.support.sandboxes import workspace_of
from tests.support.shop import shop_repository

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_install")]

ORDERS = {"model": "Order", "filterable": ["status"], "returns": ["number", "customer_id"]}
CUSTOMERS = {"model": "Customer", "returns": ["id", "name"]}
# The checkout, as it runs once deployed.
DEPLOYED = """
import sys
from pathlib import Path
from pilothouse.sandboxes.guest.loading import load_app
from a2wsgi import ASGIMiddleware
from werkzeug.test import Client
app = load_app(Path.cwd(), None)
http = Client(ASGIMiddleware(app) if sys.argv[1] == "fastapi" else app)
asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "find_orders"}}
print(http.post("/pilothouse/mcp", json=asking).status_code)
[module] = [module for name, module in list(sys.modules.items()) if name.endswith("pilothouse_console")]
module.console.start()
print(*module.console.declarations.tools)
module.console.close()
"""


def hard_coded(framework, url):
    name, parts = SETTINGS_FILES[framework], make_url(url)
    if framework == "django":
        entry = {"NAME": parts.database, "USER": parts.username, "PASSWORD": parts.password, "PORT": parts.port}
        entry |= {"ENGINE": "django.db.backends.postgresql", "HOST": parts.host}
        return {name: f"{app_files(framework)[name]}DATABASES = {{'default': {entry!r}}}\n"}
    setting = "settings.database_url" if framework == "fastapi" else "Config.SQLALCHEMY_DATABASE_URI"
    return {name: f"{app_files(framework)[name]}{setting} = {url.replace('postgresql:', 'postgresql+psycopg:')!r}\n"}


@pytest.fixture
def real_database(postgres_url):
    """No one may connect to it while the test runs, and it must end as it began."""
    url = postgres_url()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 'precious' AS value")

        def sessions():
            connection.execute("SELECT pg_stat_force_next_flush()")
            return connection.execute(
                "SELECT sessions FROM pg_stat_database WHERE datname = current_database()"
            ).fetchone()

        before = [sessions(), sessions()][-1]
        yield url
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        assert (tables, connection.execute("TABLE kept").fetchall()) == ([("kept",)], [("precious",)])
        assert sessions() == before


@pytest.mark.parametrize("framework", ["django", "fastapi", "flask"])
def test_the_assistant_reads_what_was_chosen_and_mail_stays_in(operator, tmp_path, framework, request):
    files = hard_coded(framework, request.getfixturevalue("real_database")) if framework == "django" else {}
    project = new_project(operator, app_repository(tmp_path / "shop", framework, files))
    boot_project(operator, project)
    models = {each["name"]: each for each in operator.get(path_of(project, "/app_models")).json()["models"]}
    assert [column["name"] for column in models["Customer"]["columns"]] == ["name", "city"]

    sandbox = choose_and_boot(operator, project, ORDERS, CUSTOMERS)
    with sandbox_console(operator, sandbox) as console:
        late = call(console, "find_orders", filters={"status": "late"})["results"]
        assert late == [{"customer_id": 1, "number": "A-1002"}, {"customer_id": 2, "number": "A-1003"}]
        assert call(console, "get_customer", id=2) == {"id": 2, "name": "North Cafe"}
        assert "total" in refusal(console, "count_orders", filters={"total": 40}).message
        assert "find_users" not in list_tools(console)

    with signed_in(sandbox["url"]) as shop:
        mail_receipt(shop)
    mail = operator.get(f"/api/sandboxes/{sandbox['id']}/mail", params={"to": LOGIN}).json()["mail"]
    assert (mail["subject"], mail["links"][0]["path"]) == ("Receipt for A-1001", "/orders/1?from=mail")

    env = clean_environment(tmp_path / "home", {"PATH": os.defpath})
    checkout = workspace_of(operator, sandbox) / "app"
    command = [sys.executable, "-c", DEPLOYED, framework]
    deployed = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True, check=False)
    assert deployed.stdout.split()[:2] == ["401", "find_customers"], deployed.stdout + deployed.stderr


@pytest.mark.parametrize("framework", ["fastapi", "flask"])
def test_a_hard_coded_database_fails_the_boot_untouched(operator, tmp_path, framework, real_database):
    files = hard_coded(framework, real_database)
    sandbox = try_boot(operator, new_project(operator, app_repository(tmp_path / "shop", framework, files)))
    [(name, text)] = files.items()
    assert f"Change {name}:{len(text.splitlines())} to take the URL from" in sandbox["error_message"]


def test_a_repository_with_its_own_console_gets_the_tools_too(operator, tmp_path):
    project = new_project(operator, shop_repository(tmp_path / "shop"))
    boot_project(operator, project)
    sandbox = choose_and_boot(operator, project, {"model": "Order", "filterable": ["id"], "returns": ["status"]})
    with sandbox_console(operator, sandbox) as console:
        assert call(console, "find_orders", filters={"id": 1042})["results"] == [{"status": "shipped"}]
