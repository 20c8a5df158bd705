"""A local sandbox that one process holds, used through others that share no folder with it."""

import json
import socket
from contextlib import closing
from types import SimpleNamespace

import psycopg
import pytest

from pilothouse.access.master_key import MasterKey
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.holding.channel import Channel
from pilothouse.sandboxes.local.backend import LocalBackend
from tests.handoff.operators import TOOLS, Operator, next_frame
from tests.support import agents, code
from tests.support.cluster import Cluster
from tests.support.model_server import ModelServer
from tests.support.processes import client, wait_for
from tests.support.publishing import publish
from tests.support.sandbox_browsers import start_browser
from tests.support.sandboxes import TINY_BOOT, boot, new_repository, settled, start
from tests.support.shop import FIXED_TOOLS, shop_repository

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def place(tmp_path_factory, postgres_url, github_server):
    """The first worker boots both sandboxes, and comes back as a server. So no request and no job is at the holder."""
    folder = tmp_path_factory.mktemp("held")
    stand_in = code.StandIn(folder / "clis")
    github_server.reset()
    env = stand_in.environment | github_server.env
    options = {"servers": 1, "app": "tests.cluster.open_app:console", "env": env}
    with ModelServer() as model, Cluster(folder, postgres_url(), **options) as cluster, client(cluster.url) as http:
        first = cluster.workers[0]
        held = LocalBackend(Settings(data_dir=first.data_dir))
        try:
            agents.connect(http, model)
            gated = TINY_BOOT.replace("setup: []", f"setup:\n  - test -e {folder}/gate")
            github_server.add_repository(
                "acme/tiny", new_repository(folder / "tiny", {".pilothouse/sandbox.yml": gated})
            )
            github_server.add_repository("acme/shop", shop_repository(folder / "shop"))
            github_server.link_app(http, "acme/tiny", "acme/shop")
            failed = start(http, "acme/tiny", keep_on_failure=True)
            shop = boot(http, "acme/shop", lend_providers=["openai"])
            failed = settled(http, failed)
            first.stop()
            same_folder = {"PILOTHOUSE_DATA_DIR": first.data_dir}
            for process in [cluster.add("serve", env=same_folder, wait=False), cluster.add("worker", wait=False)]:
                process.wait_until_ready()
            known = {"cluster": cluster, "model": model, "stand_in": stand_in, "holder": cluster.servers[1]}
            yield SimpleNamespace(http=http, folder=folder, held=held, shop=shop, failed=failed, **known)
        finally:
            for sandbox in held.list_sandboxes():
                held.terminate(sandbox.id)


def test_a_kept_boot_is_read_resumed_and_stopped_from_afar(place):
    http, path = place.http, f"/api/sandboxes/{place.failed['id']}"
    reply = http.get(f"{path}/boot").json()
    assert (place.failed["status"], reply["resumable"]) == ("failed", True)
    assert "test -e" in http.get(f"{path}/boot_log", params={"step": reply["boot"]["failed_step"]}).json()["text"]
    assert http.get(f"{path}/boot_log", params={"step": "unheard-of"}).status_code == 404
    (place.folder / "gate").touch()
    http.post(f"{path}/resume_boot").raise_for_status()
    ready = settled(http, place.failed)
    assert (ready["status"], ready["app_has_stopped"]) == ("ready", False)
    assert http.get(f"{path}/mail", params={"to": "a@example.com"}).json() == {"mail": None}

    http.delete(path).raise_for_status()
    wait_for(lambda: not place.held.workspace(ready["id"]).path.exists(), 60)


def test_a_fix_is_made_restarted_tried_and_published_from_afar(place):
    http, shop, path = place.http, place.shop, f"/api/sandboxes/{place.shop['id']}"
    place.model.script = agents.calling(("get_order", {"order_id": 1042}))
    agent = agents.new_agent(http, "Shop Assistant")
    assert json.loads(agents.run(http, agent, sandbox_id=shop["id"])["output"])["total"] != 75

    code.connect(http, "claude_code")
    place.stand_in.will(waits=True, files={})
    waiting = code.start_session(http, shop)
    place.stand_in.wait_for_edits()
    http.post(f"{code.path_of(waiting)}/cancel").raise_for_status()
    assert code.finished(http, waiting)["status"] == "cancelled"
    assert not code.still_runs(place.stand_in.sessions[0])

    place.stand_in.will(files={"shop/tools.py": FIXED_TOOLS})
    done = code.run_session(http, shop)
    assert (done["status"], "order.quantity" in done["diff"]) == ("succeeded", True)
    assert done["event_count"] > 0
    assert place.stand_in.sessions[1]["env"]["ANTHROPIC_API_KEY"] == code.KEYS["claude_code"]
    assert "order.quantity" in http.get(f"{path}/pull_request/patch").text
    http.post(f"{path}/restart").raise_for_status()
    assert json.loads(agents.run(http, agent, sandbox_id=shop["id"])["output"])["total"] == 75
    assert publish(http, shop)["status"] == "published"


def test_its_browser_is_opened_by_one_server_watched_on_another_and_driven_by_a_worker(place):
    http, shop = place.http, place.shop
    start_browser(http, shop)
    grant = http.post(f"/api/sandboxes/{shop['id']}/browser-access", json={"allowed_tools": TOOLS}).json()
    grant["stream_url"] = grant["stream_url"].replace(str(place.cluster.servers[0].port), str(place.holder.port))
    with Operator(grant, None).stream() as stream:
        assert next_frame(stream, 60).startswith(b"\xff\xd8")
    place.model.script = agents.calling(("browser_navigate", {"url": "/"}))
    assert "Orders" in agents.run(http, agents.new_agent(http, "Visitor"), sandbox_id=shop["id"])["output"]
    http.delete(f"/api/sandboxes/{shop['id']}/browser").raise_for_status()


def test_a_holder_answers_nobody_without_the_secret_key(place):
    with psycopg.connect(place.cluster.env["PILOTHOUSE_DATABASE_URL"]) as database:
        holder_id, port = database.execute("SELECT holder_id, port FROM pilothouse_sandbox_holders").fetchone()
    with closing(socket.create_connection(("127.0.0.1", port))) as connection, pytest.raises(ConnectionError):
        Channel(connection, MasterKey("another made-up key", b"salt"), holder_id, is_caller=True)


def test_without_its_holder_a_sandbox_says_so_and_is_swept_on_its_return(place):
    """The app still answers on this machine, so what fails here was going through the holder."""
    http, shop, path = place.http, place.shop, f"/api/sandboxes/{place.shop['id']}"
    start_browser(http, shop)
    grant = http.post(f"{path}/browser-access", json={"allowed_tools": TOOLS}).json()
    with client("", grant["token"]) as own:
        operator = Operator(grant, own)
        orders = operator.do("screenshot")
        place.holder.kill()
        operator.send("reload")
        wait_for(lambda: operator.do("screenshot") != orders)
    assert place.held.status(shop["id"]).status == "running"
    assert agents.run(http, agents.new_agent(http, "Late"), sandbox_id=shop["id"])["status"] == "failed"
    assert "cannot be reached" in http.get(f"{path}/boot_log", params={"step": "start"}).json()["error"]
    assert http.get(path).json()["sandbox"]["app_has_stopped"]
    assert http.get(f"{path}/code_sessions").status_code == 200

    http.delete(path).raise_for_status()
    wait_for(lambda: http.get(path).json()["sandbox"]["url"] is None)
    place.holder.launch()
    wait_for(lambda: not place.held.workspace(shop["id"]).path.exists(), 120)
    assert not [each.output for each in place.cluster.servers + place.cluster.workers if "Traceback" in each.output]
