"""Each version's store opens, whole. CONTRIBUTING.md says what to do when one of these fails."""

import json
import re
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from pilothouse import Members, Pilothouse
from pilothouse.app.api import Api
from pilothouse.core.database import Base
from pilothouse.core.revisions import TRACES
from pilothouse.core.version import __version__
from pilothouse.upkeep.backup.copies import restore
from pilothouse.upkeep.backup.tables import tables_at
from tests.stored import expected
from tests.stored.facts import ATTACHMENT, EMAIL, HISTORY, IMAGE, PASSWORD, SECRET_KEY, SECRETS, STORES, declare_tools
from tests.support.agents import answer, calling, connect, read_run, settled
from tests.support.backups import place
from tests.support.generations import send, spans
from tests.support.hosting import asgi_client
from tests.support.members import accept, sign_in
from tests.support.processes import REPOSITORY, client
from tests.support.sandbox_browsers import SiteBackend

# "fresh" is written for the test, which keeps the writer working.
VERSIONS = [*sorted(each.name for each in STORES.iterdir()), pytest.param("fresh", marks=pytest.mark.slow)]


def unpack(store, folder):
    with tarfile.open(store / "store.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return json.loads((store / "ids.json").read_text())


@pytest.fixture(scope="module", params=VERSIONS)
def store(request, tmp_path_factory):
    if request.param != "fresh":
        return STORES / request.param
    folder = tmp_path_factory.mktemp("fresh")
    subprocess.run([sys.executable, "-m", "tests.stored.write", folder], cwd=REPOSITORY, check=True)
    return folder


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def http(request, store, tmp_path_factory):
    """The admin, signed in to the data folder as it was left, or to its backup restored onto PostgreSQL."""
    ids = unpack(store, folder := tmp_path_factory.mktemp("stored"))
    where = {"data_dir": folder / "data", "secret_key": SECRET_KEY}
    if request.param == "postgres":
        where |= {"data_dir": folder / "restored", "database_url": request.getfixturevalue("postgres_url")()}
        restore(place(where["data_dir"], **where), folder / "console.backup")
    where["github_url"] = ids["github_url"]  # Links are listed by their host. No read here calls it.
    backends = {"memory": SiteBackend(url="")}
    with closing(Pilothouse(auth=Members(), run_commands_role="admin", sandbox_backends=backends, **where)) as console:
        calls = declare_tools(console)
        with asgi_client(console) as http:
            http.ids, http.calls, http.is_restored = ids, calls, request.param == "postgres"
            yield sign_in(http, EMAIL, PASSWORD)


def holds(found, wanted):
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(key in found and holds(found[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(found, list) and all(any(holds(item, each) for item in found) for each in wanted)
    return found == (pytest.approx(wanted) if isinstance(wanted, float) else wanted)


def read(http, path, **query):
    return http.get(f"/api/{path.format(**http.ids)}", params=query or None).raise_for_status()


def check_replies(http, wanted):
    replies = {path: http.get(f"/api/{path.format(**http.ids)}") for path in wanted}
    wrong = [f"{path}: {reply.text}" for path, reply in replies.items() if not holds(reply.json(), wanted[path])]
    assert not wrong, "\n".join(wrong)


def test_this_versions_store_has_rows_in_every_table(tmp_path):
    unpack(STORES / __version__, tmp_path)
    Api().routers.add_all()  # Some models are imported only by routes.
    files = {"pilothouse.db": Base.metadata.tables, "pilothouse.traces.db": tables_at(TRACES, TRACES.head)}
    for file, tables in files.items():
        with closing(sqlite3.connect(tmp_path / "data" / file)) as sql:
            assert [name for name in tables if not sql.execute(f"SELECT 1 FROM {name}").fetchone()] == []


def test_every_record_reads_back(http):
    check_replies(http, expected.ALWAYS)


def test_the_figures_of_its_day_read_back(http, monkeypatch):
    then = http.ids["written_at"]
    monkeypatch.setattr("pilothouse.metrics.window.time", SimpleNamespace(time=lambda: then))
    monkeypatch.setattr("pilothouse.evaluations.live.figures.now", lambda: datetime.fromtimestamp(then, UTC))
    check_replies(http, expected.AT_THE_TIME)


def test_long_texts_and_files_are_whole(http):
    trace = read(http, "traces/{pictured}")
    assert trace.json()["trace"]["messages"][0]["content"] == HISTORY
    assert read(http, "traces/{pictured}/files/" + re.search(r'/files/([^"]+)"', trace.text)[1]).content == IMAGE
    assert read(http, "runs/{ended_run}/attachments/{attachment}").content == ATTACHMENT.encode()


@pytest.mark.parametrize("query", [{"q": '"lantern mine"'}, {"q": "lend* 1499"}, {"attr.shelf": "B7"}, {"feedback": 0}])
def test_search_finds_its_trace(http, query):
    assert [each["trace_id"] for each in read(http, "traces", **query).json()["traces"]] == [http.ids["pictured"]]


def test_a_late_span_joins_its_trace(http):
    (before,) = read(http, "traces?agent=Buyer").json()["traces"]
    send(http, [spans()[1] | {"traceId": before["trace_id"]}])
    (joined,) = read(http, "traces?agent=Buyer").json()["traces"]
    assert (joined["span_count"], joined["llm_calls"]) == (before["span_count"] + 1, before["llm_calls"] + 1)


def test_sealed_secrets_open(http):
    """No route shows one, but only an opened secret can be masked."""
    trace_id = send(http, spans(" ".join([*SECRETS.values(), "made_up_for_nothing_5505"]), agent="Leaky"))
    said = read(http, f"traces/{trace_id}").json()["trace"]["messages"][-1]["content"]
    assert said == "[REDACTED] " * len(SECRETS) + "made_up_for_nothing_5505"


def test_the_key_works_and_only_a_restore_ends_sessions_and_invitations(http):
    with client(http.base_url, http.ids["key"]) as program, client(http.base_url) as invited:
        assert program.get(f"/api/traces/{http.ids['scored']}").status_code == 200
        assert invited.get("/api/traces").status_code == 401
        with client(http.base_url, cookies=http.ids["cookies"]) as returning:
            assert returning.get("/api/account").status_code == (401 if http.is_restored else 200)
        if http.is_restored:
            assert read(http, "invitations").json()["invitations"] == []
        else:
            assert accept(invited, f"#{http.ids['invitation']}").member["email"] == "invited@example.com"


def test_the_paused_run_goes_on_from_its_journal_unless_it_was_restored(http, model):
    paused = read_run(http, {"id": http.ids["paused_run"]})
    if http.is_restored:
        assert (paused["status"], paused["error_code"], http.calls) == ("failed", "unknown_outcome", [])
        return
    connect(http, model)
    model.script = calling()
    (request,) = paused["input_requests"]
    assert (request["tool_name"], request["arguments"]) == ("refund", {"order_id": 7})
    answer(http, request).raise_for_status()
    assert settled(http, paused)["output"] == "Order 7 was lost. | Order 7 is refunded."
    assert (http.calls, len(model.prompts)) == ([("refund", 7)], 1)
