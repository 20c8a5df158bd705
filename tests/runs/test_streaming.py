"""A reply reaches pages while it is written."""

import json
import threading

from hypothesis import given
from hypothesis import strategies as st

from pilothouse.access.scrubber import Scrubber
from tests.support.agents import connect, new_agent, settled, start
from tests.support.model_server import Reply, in_turn
from tests.support.processes import wait_for

TEXT = "one two three four five six"
SECRETS = ["sk-made-up-4242", "two words", "ph_" + "a" * 32]


def texts(stream):
    """The draft after each event of output."""
    draft = ""
    for line in stream.iter_lines():
        if line.startswith("data:") and (event := json.loads(line[5:]))["type"] == "run_output":
            draft = draft[: event["offset"]] + event["text"]
            yield draft


def test_the_stream_carries_a_reply_to_its_tenant_alone(api, new_tenant, model):
    connect(api, model)
    model.script = in_turn(Reply(TEXT, pause=(pause := threading.Event())))
    narrow = api.post("/api/api_keys", json={"name": "n", "scopes": ["traces:read"]}).json()["api_key"]["token"]
    with api.stream("GET", "/api/events") as stream:
        started, drafts = start(api, new_agent(api)), texts(stream)
        next(draft for draft in drafts if draft.startswith("one two thre"))
        with api.stream("GET", "/api/events") as late:
            assert next(texts(late)).startswith("one two thre")
        assert api.get("/api/events/poll").json()["events"][0]["id"] == started["id"]
        with api.server.client(narrow) as reader:
            assert reader.get("/api/events/poll").json()["events"] == []
        assert new_tenant().get("/api/events/poll").json()["events"] == []
        pause.set()
        assert list(iter(drafts.__next__, ""))[-1] == TEXT


def test_another_process_streams_it_too_and_can_cancel_it(host, model, tmp_path):
    model.script = in_turn(Reply(TEXT, pause=(pause := threading.Event())))
    first, second = host(data_dir=tmp_path), host(data_dir=tmp_path)
    with second.stream("GET", "/api/events") as stream:
        started, drafts = start(first, new_agent(first)), texts(stream)
        next(draft for draft in drafts if draft.startswith("one two thre"))
        second.post(f"/api/runs/{started['id']}/cancel")
        assert next(drafts) == ""
    wait_for(lambda: first.get("/api/events/poll").json()["events"] == [])
    pause.set()
    assert settled(first, started)["status"] == "cancelled"


@given(st.lists(st.sampled_from([*SECRETS, "db://me:hunter2@host", " ", "é", "sk-", "tw", "\n"]), max_size=8))
def test_no_part_of_a_secret_shows_while_text_arrives(parts):
    scrubber, text = Scrubber(SECRETS[:2]), " ".join(parts)
    for end in range(len(text) + 1):
        assert scrubber.scrub(text).startswith(scrubber.scrub_so_far(text[:end]))
