"""Retention by age and by size."""

import random
import string
from datetime import timedelta

import pytest
from sqlalchemy import update

from pilothouse import LocalOnly
from pilothouse.core.database import now
from pilothouse.recordings.models import Recording
from pilothouse.runs.models import Conversation, Run
from tests.support.agents import calling, connect, new_agent, run
from tests.support.processes import wait_for
from tests.support.recordings import event, post, visit
from tests.support.spans import listed, read, send, simple

RETENTION, DAY = "/api/data/retention", 86_400


def used(http):
    return http.get("/api/data/space").raise_for_status().json()


def counts(http):
    return [share["count"] for share in used(http).values() if isinstance(share, dict)]


def prose(rng, words):
    return " ".join("".join(rng.choices(string.ascii_lowercase, k=7)) for _ in range(words))


def age_everything(platform, tenant_id):
    past = now() - timedelta(days=10)
    with platform.database.write(tenant_id) as session:
        for column in (Run.created_at, Conversation.last_activity_at, Recording.last_activity_at):
            session.execute(update(column.class_).values({column: past}))


def test_what_is_old_goes_with_its_files_but_for_what_a_waiting_run_needs(any_api, new_tenant, model):
    api, other = any_api, new_tenant(any_api.database)
    connect(api, model)
    agent = new_agent(api, tools=["ask"])
    idle, waiting = (api.post(f"/api/agents/{agent['id']}/conversations", json={}).json()["conversation"] for _ in "12")
    for fields in ({}, {"context_id": idle["id"]}, {"context_id": waiting["id"]}):
        form = {"data": {"prompt": "Old", **fields}, "files": {"attachments[]": ("notes.txt", "Old")}}
        api.post(f"/api/agents/{agent['id']}/test", **form).raise_for_status()
    post(api, visit(api, idle["id"]), event(random.Random(1).randbytes(100_000).hex())).raise_for_status()
    script, model.script = model.script, calling(("ask_user", {"question": "Which?"}))
    run(api, agent, context_id=waiting["id"])
    age_everything(api.platform, api.tenant_id)
    model.script = script
    fresh = run(api, agent, "New")
    for each in (api, other):
        send(each, simple(ago=10 * DAY))
    limits = {"trace_days": 7, "run_days": 7}

    assert not any(api.get(RETENTION).json()["limits"].values())
    assert api.post(f"{RETENTION}/preview", json=limits).json() == {"traces": 1, "runs": 2, "recordings": 1}
    assert (counts(api), used(api)["disk_bytes"]) == ([6, 5, 1], None)
    api.put(RETENTION, json=limits).raise_for_status()

    wait_for(lambda: api.get(f"/api/interactions/{idle['id']}").status_code == 404)
    assert (counts(api), counts(other)) == ([5, 3, 0], [1, 0, 0])
    assert [key.split("/")[3] for key, _ in api.platform.blobs.under(api.tenant_id)] == [waiting["id"]]
    default = api.get(f"/api/interactions/{fresh['context_id']}").json()["interaction"]
    assert (default["message_count"], default["messages"][0]["content"]) == (len(default["messages"]), "New")
    assert default["generation_count"] == len(default["generations"])


def test_a_limit_must_be_one(api):
    for limits in ({"trace_days": 0}, {"run_days": -1}, {"max_megabytes": 0.5}, {"days": 1}, {"trace_days": 1e9}):
        assert api.put(RETENTION, json=limits).status_code == 422


@pytest.mark.slow
def test_over_its_size_the_oldest_go_and_no_more_than_must(any_api):
    rng = random.Random(1)
    large = [simple(prose(rng, 4000), ago=9000 - at) for at in range(60)]
    small = [simple(ago=1000 - at) for at in range(100)]
    send(any_api, *large, *small)
    post(any_api, visit(any_api), event("Newest")).raise_for_status()
    assert used(any_api)["bytes"] > 2e6
    expired = any_api.post(f"{RETENTION}/preview", json={"max_megabytes": 1}).json()["traces"]
    any_api.put(RETENTION, json={"max_megabytes": 1}).raise_for_status()
    wait_for(lambda: counts(any_api) == [160 - expired, 0, 1])
    assert 0.7e6 < used(any_api)["bytes"] <= 1e6
    assert listed(any_api, per_page=500) == [each.id for each in reversed(large[expired:] + small)]


@pytest.mark.slow
def test_the_files_shrink_while_ingest_goes_on(hosted, database_url, model):
    rng, http = random.Random(2), hosted(auth=lambda request: "staff", database_url=database_url)
    connect(http, model)
    agent = new_agent(http)
    for _ in range(4):
        send(http, *(simple(prose(rng, 600), ago=40 * DAY) for _ in range(250)))
        recording = visit(http, run(http, agent)["context_id"])
        for _ in range(25):
            post(http, recording, event(rng.randbytes(50_000).hex())).raise_for_status()
    age_everything(http.console.platform, "default")
    send(http, *(fresh := [simple(f"Fresh {prose(rng, 600)}") for _ in range(20)]))
    before = used(http)["disk_bytes"]

    def send_fresh():
        send(http, trace := simple("Fresh"))
        fresh.append(trace)

    http.put(RETENTION, json={"trace_days": 30, "recording_days": 7}).raise_for_status()
    wait_for(lambda: (len(fresh) < 100 and send_fresh()) or used(http)["disk_bytes"] < before / 3, 120)
    assert set(listed(http, q="fresh", per_page=500)) == {each.id for each in fresh}
    assert read(http, fresh[0])["messages"][0]["content"].startswith("Fresh")


@pytest.mark.slow
def test_the_operators_limits_hold_over_a_tenants_own(hosted, model, tmp_path):
    http = hosted(auth=LocalOnly(), data_dir=tmp_path)
    connect(http, model)
    run(http, new_agent(http))
    http.put(RETENTION, json={"run_days": 365}).raise_for_status()
    age_everything(http.console.platform, "default")
    limited = hosted(auth=LocalOnly(), data_dir=tmp_path, run_retention="7d", max_data_size="2GB")
    assert limited.get(RETENTION).json()["operator_limits"]["max_megabytes"] == 2000
    http.console.close()
    limited.put(RETENTION, json={"run_days": 300}).raise_for_status()
    wait_for(lambda: counts(limited) == [1, 0, 0])


@pytest.mark.parametrize("limit", ["trace_days", "run_days", "recording_days", "max_megabytes"])
def test_true_is_not_a_limit_of_one(api, limit):
    assert [api.post("/api/data/retention/preview", json={limit: each}).status_code for each in (True, 1)] == [422, 200]
