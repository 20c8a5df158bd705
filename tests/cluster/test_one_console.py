"""Two servers and a worker behind nginx, which share only PostgreSQL and a bucket, are one console."""

import base64
import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from pilothouse import ToolContext
from tests.handoff.operators import Browsing, next_frame
from tests.runs.test_attachments import PNG, attach
from tests.runs.test_streaming import TEXT, texts
from tests.support import spans
from tests.support.agents import answer, calling, connect, new_agent, read_run, run, settled, start
from tests.support.cluster import Cluster
from tests.support.model_server import Reply, in_turn
from tests.support.processes import client, run_pilothouse, wait_for
from tests.support.replays import replay
from tests.support.site import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres_url):
    with Cluster(tmp_path_factory.mktemp("cluster"), postgres_url(), s3=True, nginx=True) as cluster:
        yield cluster
        assert not [each.output for each in cluster.servers + cluster.workers if "Traceback" in each.output]


@pytest.fixture(scope="module")
def both(cluster):
    return [cluster.client(server) for server in cluster.servers]


def figures(http):
    report = spans.metrics(http, service="agreeing")
    return report["totals"], report["series"]


def test_metrics_prices_and_times_agree_with_each_other_and_with_sqlite(both, api):
    traces = [spans.simple(model="house/model-7", ago=600 + number, took=1.0 + number) for number in range(4)]
    traces[0].tool("lookup", {"id": 1}, "Found", parent=traces[0].spans[0], error="Timed out")
    for http in both:
        figures(http)  # So that each has its own columns to bring up to date.
    for trace in traces:
        for number, span in enumerate(trace.spans):
            for http in (both[number % 2], api):
                spans.send(http, span, resource={"service.name": "agreeing"})
    for http in (both[0], api):
        http.put("/api/prices", json={"model": "house/model-7", "input": 2, "output": 4}).raise_for_status()
    wait_for(lambda: figures(both[0]) == figures(both[1]) == figures(api))
    assert figures(both[1])[0]["requests"] == 4
    assert figures(both[1])[0]["cost"] == pytest.approx(4 * (100 * 2 + 10 * 4) / 1e6)
    # PostgreSQL is in UTC+9 and the servers in UTC+8.
    began = datetime.fromisoformat(spans.read(both[1], traces[0])["timestamp"])
    assert began.timestamp() == pytest.approx(traces[0].began_ns / 1e9)


def test_a_key_that_one_server_revokes_and_a_secret_that_it_saves_reach_the_other(cluster, both):
    key = both[0].post("/api/api_keys", json={"name": "brief"}).json()["api_key"]
    with client(cluster.servers[1].url, key["token"]) as holder:
        assert holder.get("/api/traces").status_code == 200
        both[0].delete(f"/api/api_keys/{key['id']}").raise_for_status()
        wait_for(lambda: holder.get("/api/traces").status_code == 401)
    secret = "sk-or-made-up-for-servers-9917"
    both[0].post("/api/provider_keys", json={"provider": "openrouter", "credential": secret}).raise_for_status()
    wait_for(lambda: secret not in json.dumps(spans.stored(both[1], spans.simple(f"Use {secret}"))))


def test_the_workers_output_and_events_reach_each_server_and_pass_nginx(cluster, both, model):
    connect(both[0], model)
    model.script = in_turn(Reply(TEXT, pause=(pause := threading.Event())))
    with both[1].stream("GET", "/api/events") as direct, cluster.client().stream("GET", "/api/events") as proxied:
        begun = start(both[0], new_agent(both[0]))
        assert (begun["status"], "worker" in begun["waiting_for"]) == ("pending", True)
        next(draft for draft in texts(proxied) if draft.startswith("one two thre"))
        pause.set()
        ended = {"type": "run", "id": begun["id"], "status": "complete"}
        assert ended in (json.loads(line[5:]) for line in direct.iter_lines() if line.startswith("data:"))
    assert settled(both[1], begun)["output"] == TEXT


def test_a_worker_refuses_to_keep_files_to_itself(cluster):
    done = run_pilothouse("worker", env=cluster.workers[0].env | {"PILOTHOUSE_BLOB_URL": ""})
    assert (done.returncode, "PILOTHOUSE_BLOB_URL" in done.stderr) == (1, True)


def test_the_worker_carries_an_evaluation(both, model):
    connect(both[0], model)
    done = replay(both[1], new_agent(both[0]), [{"prompt": "Hi"}, {"prompt": "Hello"}])
    assert (done["status"], done["passed"], len(model.prompts)) == ("complete", 2, 2)


def test_a_file_passes_nginx_and_the_bucket_and_is_served_inert(cluster, both, model):
    connect(both[0], model)
    large = PNG + bytes(3_000_000)  # Over nginx's own limit.
    done = attach(cluster.client(), new_agent(both[0]), ("photo.png", large, "image/png"), prompt="See").json()["run"]
    assert base64.b64encode(large).decode() in json.dumps(model.prompts[0].body)
    for http in both:
        reply = http.get(done["attachments"][0]["url"])
        assert (reply.content, reply.headers["x-content-type-options"]) == (large, "nosniff")
        assert reply.headers["content-security-policy"].startswith("sandbox;")
    assert [path.name for each in cluster.servers + cluster.workers for path in each.data_dir.iterdir()] == [
        ".gitignore"
    ] * 3


def test_a_sender_is_told_to_try_again_while_the_bucket_is_away(cluster, both):
    image = {"type": "uri", "modality": "image", "uri": f"data:image/png;base64,{base64.b64encode(PNG * 9).decode()}"}
    trace = spans.simple([{"role": "user", "parts": [image]}])
    cluster.s3.stop()
    refused = both[0].post("/v1/traces", content=spans.request_bytes(trace.spans), headers=spans.PROTOBUF)
    cluster.s3.start()
    assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
    assert both[1].get(f"/api/traces/{trace.id}").status_code == 404
    assert "/files/" in json.dumps(spans.stored(both[1], trace))


def test_the_workers_browser_is_watched_and_steered_through_either_server(cluster):
    with Site() as site, Browsing(cluster.client(), f"{site.url}/") as browsing:
        operator = browsing.operator()
        assert operator.grant["stream_url"].startswith(cluster.url.replace("http", "ws"))
        for _ in cluster.servers:
            with operator.stream() as stream:
                assert next_frame(stream, 60).startswith(b"\xff\xd8")
        operator.take_over().do("press_key", key="Tab")
        operator.do("resume", guidance="Carry on from here")
        assert "Carry on from here" in browsing.finish()
    ports = {server.port for server in cluster.servers}
    wait_for(lambda: {port for port, _, _, status in cluster.nginx.requests() if status == 101} == ports)


def test_a_secret_answer_stays_masked_on_another_server_after_its_run(hosted, postgres_url, model, monkeypatch):
    shared = {"auth": lambda request: "ada", "database_url": postgres_url()}
    first, second = hosted(**shared), hosted(**shared, takes_work=False)

    @first.console.tool
    def sign_in(ctx: ToolContext) -> bool:
        return bool(ctx.ask_secret("The password?"))

    def is_masked():
        second.console.platform.vault.read_anew("default")
        return "open-sesame-7" not in json.dumps(spans.stored(second, spans.simple("I typed open-sesame-7")))

    connect(first, model)
    model.script = calling(("sign_in", {}))
    waiting = run(first, new_agent(first, tools=["sign_in"]))
    answer(second, second.get("/api/input_requests").json()["input_requests"][0], "open-sesame-7").raise_for_status()
    wait_for(lambda: read_run(second, waiting)["status"] == "complete")
    first.console.platform.vault.forget_retired()
    assert is_masked()
    monkeypatch.setattr("pilothouse.access.vault.now", lambda: datetime.now(UTC) + timedelta(minutes=11))
    first.console.platform.vault.forget_retired()
    assert not is_masked()
