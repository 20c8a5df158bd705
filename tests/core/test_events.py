import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilothouse.access.keys import revoke_key
from pilothouse.core.events import KEPT_EVENTS


def poll(api, after=None):
    return api.get("/api/events/poll", params={} if after is None else {"after": after}).json()


def next_event(lines):
    """Its number and its data."""
    number = None
    for line in lines:
        if line.startswith("id: "):
            number = int(line.removeprefix("id: "))
        elif line.startswith("data: "):
            return number, json.loads(line.removeprefix("data: "))
    raise AssertionError("The stream ended.")


def test_the_stream_carries_this_tenants_events_from_any_process(any_api, new_tenant):
    publish = any_api.platform.events.publish
    with any_api.stream("GET", "/api/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = stream.iter_lines()
        publish(new_tenant(any_api.database).tenant_id, "trace", "not ours")
        key = any_api.post("/api/api_keys", json={"name": "new"}).json()["api_key"]
        assert next_event(lines) == (2, {"type": "api_keys", "id": key["id"], "status": "created"})
        publish(any_api.tenant_id, "prices")
        assert next_event(lines) == (3, {"type": "prices", "id": None, "status": None})


@pytest.mark.parametrize(
    "resume", [{"params": {"after": 2}}, {"params": {"after": 0}, "headers": {"Last-Event-ID": "2"}}]
)
def test_a_stream_catches_up(api, resume):
    for subject in ("seen", "missed"):
        api.platform.events.publish(api.tenant_id, "trace", subject)
    with api.stream("GET", "/api/events", **resume) as stream:
        assert next_event(stream.iter_lines())[1]["id"] == "missed"


def test_polling_starts_from_now_and_recovers_from_a_number_in_the_future(any_api):
    assert poll(any_api) == poll(any_api, 10**30) == {"events": [], "last": 1}
    any_api.platform.events.publish(any_api.tenant_id, "trace", "abc", "deleted")
    assert poll(any_api, 1) == {"events": [{"type": "trace", "id": "abc", "status": "deleted"}], "last": 2}


def test_an_event_is_sent_only_if_its_transaction_commits(any_api):
    def fail_after_publishing():
        with any_api.platform.database.write(any_api.tenant_id) as session:
            any_api.platform.events.publish(any_api.tenant_id, "prices", session=session)
            raise OSError("the work failed")

    with pytest.raises(OSError, match="work failed"):
        fail_after_publishing()
    assert poll(any_api, 1)["events"] == []


def test_a_reader_misses_nothing_while_many_write(any_api):
    seen, after = [], 1
    with ThreadPoolExecutor(8) as pool:
        writes = [pool.submit(any_api.platform.events.publish, any_api.tenant_id, "trace", str(n)) for n in range(100)]
        while True:
            done = all(write.done() for write in writes)
            page = poll(any_api, after)
            seen, after = seen + [int(event["id"]) for event in page["events"]], page["last"]
            if done:
                break
    assert sorted(seen) == list(range(100))


def test_the_log_keeps_only_the_newest(api):
    with api.platform.database.write(api.tenant_id) as session:
        for number in range(2 * KEPT_EVENTS - 1):
            api.platform.events.publish(api.tenant_id, "trace", str(number), session=session)
    assert [event["id"] for event in poll(api, 0)["events"]] == [
        str(n) for n in range(KEPT_EVENTS - 1, 2 * KEPT_EVENTS - 1)
    ]


@pytest.mark.slow
def test_a_stream_ends_when_its_key_is_revoked(api):
    [key] = api.get("/api/api_keys").json()["api_keys"]
    with api.stream("GET", "/api/events") as stream:
        revoke_key(api.platform, api.platform.own_caller(api.tenant_id), key["id"])
        assert all("still here" not in line for line in stream.iter_lines())
