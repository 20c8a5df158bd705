import json
import random
import re
import subprocess

import pytest
from sqlalchemy import func, select, update

from pilothouse.recordings.models import EventRow
from pilothouse.recordings.reading import earliest_events
from pilothouse.recordings.storing import add_events, open_recording
from pilothouse.runs.models import Run
from tests.support.agents import connect, new_agent, run
from tests.support.processes import REPOSITORY
from tests.support.recordings import event, new_conversation, pages, post, stored, visit
from tests.support.replays import finished, new_suite, start_suite

NOISE = random.Random(1).randbytes(100_000).hex()


def blobs_of(http, recording):
    return list(http.server.data_dir.glob(f"blobs/**/recordings/{recording.rpartition('/')[2]}/*"))


def add(http, recording, events, **options):
    add_events(http.platform, http.tenant_id, recording.rpartition("/")[2], events, **options)


def test_pages_come_in_time_order_and_by_kind(any_api):
    recording = visit(any_api)
    for hours in (1, 3, 2):
        post(any_api, recording, *(event(hours, kind, hours * 3_600_000) for kind in ("rrweb", "console", "marker")))
    assert [each["data"] for each in stored(any_api, recording, limit=1)] == [3, 2, 1]
    both = stored(any_api, recording, kind="Marker, console", limit=3)
    assert [(each["data"], each["kind"]) for each in both] == [(n, k) for n in (3, 2, 1) for k in ("console", "marker")]
    assert [page["next_after"] is None for page in pages(any_api, recording, limit=1)] == [False, False, True]
    for query in ("kind=other", "limit=0", "limit=few", "after=x", f"after=1.{'9' * 30}"):
        assert any_api.get(f"{recording}/events?{query}").status_code == 422, query


def test_a_page_ends_at_its_rows_or_at_about_4_mb(api):
    conversation = new_conversation(api)
    small, large = visit(api, conversation), visit(api, conversation)
    for _ in range(34):
        add(api, small, [event(kind=kind) for kind in ("console", "marker", "action")])
    assert [len(page["events"]) for page in pages(api, small, kind="console")] == [20, 14]
    assert [len(page["events"]) for page in pages(api, small, kind="console,marker,action", limit=500)] == [100, 2]
    add(api, large, [event("x" * 1_100_000)] * 6)
    assert [len(page["events"]) for page in pages(api, large)] == [4, 2]


def test_overlapping_batches_read_in_time_order(api):
    recording, chance = visit(api), random.Random(7)
    events = [event(ago, chance.choice(["action", "marker"]), ago) for ago in chance.sample(range(10_000), 200)]
    for at in range(0, 200, 25):
        add(api, recording, events[at : at + 25])
    read = earliest_events(api.platform, api.tenant_id, [recording.rpartition("/")[2]], ["action", "marker"], 60)
    assert [each for _, each in read] == sorted(events, key=lambda each: each["timestamp"])[:60]


def test_only_rrweb_keeps_the_keys_of_browser_state(api):
    recording = visit(api)
    data = {"cookies": 1, "inner": [{"local_storage": 2, "session_storage": 3, "kept": 4}]}
    post(api, recording, event(data), event(data, "console"))
    assert stored(api, recording)[0]["data"] == data
    assert stored(api, recording, kind="console")[0]["data"] == {"inner": [{"kept": 4}]}


def test_what_a_person_typed_is_masked_without_breaking_the_page(api):
    recording = visit(api)
    add(api, recording, [event({"attributes": {"title": "my attributes"}})], secrets=["attributes"])
    assert stored(api, recording)[0]["data"] == {"attributes": {"title": "my [REDACTED]"}}


def test_damaged_rows_say_so_and_the_rest_still_reads(any_api):
    recording = visit(any_api)
    for hours, data in ((4, "cut"), (3, NOISE), (2, "whole"), (1, NOISE)):
        post(any_api, recording, event(data, ago=hours * 3_600_000))
    with any_api.platform.database.write(any_api.tenant_id) as session:
        cut, lost, *_ = session.scalars(select(EventRow).order_by(EventRow.id))
        session.execute(update(EventRow).filter_by(id=cut.id).values(payload=cut.payload[:-9]))
    any_api.platform.blobs.delete_prefix(any_api.tenant_id, lost.blob_key)
    (page,) = pages(any_api, recording)
    assert [row["damaged"] for row in page["events"]] == [True, True, False, False]
    assert [each["data"] for each in stored(any_api, recording)] == ["whole", NOISE]


def test_a_refused_batch_leaves_no_blob(hosted):
    http = hosted(auth=lambda _: "someone", recording_limits={"recording_bytes": 1000})
    assert post(http, visit(http), event(NOISE)).status_code == 413
    assert not list(http.console.platform.settings.data_dir.glob("blobs/**/*.gz"))


def assert_deleting_leaves_nothing(http, recording, path):
    post(http, recording, event(NOISE), event("small", "marker"))
    assert len(blobs_of(http, recording)) == 1
    http.delete(path).raise_for_status()
    assert (http.get(recording).status_code, blobs_of(http, recording)) == (404, [])
    with http.platform.database.read(http.tenant_id) as session:
        assert session.scalar(select(func.count(EventRow.id))) == 0


@pytest.mark.parametrize("path", ["{recording}", "/api/interactions/{context_id}", "/api/agents/{agent_id}"])
def test_rows_and_blobs_go_with_what_they_belong_to(any_api, model, path):
    connect(any_api, model)
    agent = new_agent(any_api)
    context_id = run(any_api, agent)["context_id"]
    recording = visit(any_api, context_id)
    path = path.format(recording=recording, context_id=context_id, agent_id=agent["id"])
    assert_deleting_leaves_nothing(any_api, recording, path)


def test_a_replays_recording_goes_with_its_evaluation(api, model):
    connect(api, model)
    agent = new_agent(api)
    suite = new_suite(api, agent, [{"prompt": "Hello"}])
    finished(api, start_suite(api, suite))
    with api.platform.database.read(api.tenant_id) as session:
        replayed = session.scalars(select(Run)).one()
    links = {"agent_id": agent["id"], "conversation_id": replayed.conversation_id, "run_id": replayed.id}
    made = open_recording(api.platform, api.tenant_id, source="agent", **links)
    assert_deleting_leaves_nothing(api, f"/api/session_recordings/{made.id}", suite)


def test_the_manuals_example(api):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/recordings.md").read_text(), re.DOTALL))
    script = script.replace("http://127.0.0.1:4318", api.server.url)
    env = api.server.env | {"KEY": api.key, "CONVERSATION": new_conversation(api)}
    done = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, check=True)
    taken, page, ended = map(json.loads, done.stdout.replace("}{", "}\n{").splitlines())
    assert (taken, ended["recording"]["status"]) == ({"stored": 1}, "completed")
    assert page["events"][0]["events"][0]["data"] == {"level": "error", "message": "boom"}
