import gzip
import json
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilothouse.access.hooks import LocalOnly
from pilothouse.core.inflating import inflated
from tests.support.recordings import SENT_AT, batch, event, post, refusal, row_of, stored, visit, with_token

DAY = 24 * 3600 * 1000
GZIP = {"Content-Encoding": "gzip"}
OVER = (413, "recording_limit")


def counts(http, recording):
    row = row_of(http, recording)
    return row["event_count"], row["dropped_event_count"]


def nested(levels):
    """The text of a batch that is this deep. The batch, its list and the event are three levels."""
    return json.dumps(batch(event("HERE"))).replace('"HERE"', "[" * (levels - 3) + '"HERE"' + "]" * (levels - 3))


def test_a_wrong_clock_is_stored_in_server_time(any_api):
    recording, before = visit(any_api), time.time() * 1000
    reply = post(any_api, recording, event("late", ago=200), event("early", ago=500), event("boom", "console"))
    assert (reply.status_code, reply.json()) == (201, {"stored": 3})
    early, late = stored(any_api, recording)
    assert (early["data"], late["data"], late["timestamp"] - early["timestamp"]) == ("early", "late", 300)
    assert before - 1 <= early["timestamp"] + 500 <= time.time() * 1000
    row = row_of(any_api, recording)
    assert (row["first_ms"], row["last_ms"]) == (early["timestamp"], early["timestamp"] + 500)


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (event(kind="action"), "recording_events.1.kind"),
        (event(kind="human_input"), "recording_events.1.kind"),
        (event(kind="other"), "recording_events.1.kind"),
        (event(ago=DAY + 1), "24 hours before"),
        (event(ago=-60_001), "a minute after"),
        (event() | {"timestamp": "now"}, "recording_events.1.timestamp"),
        (event() | {"timestamp": 10**400}, "recording_events.1.timestamp"),
        (event() | {"timestamp": float("nan")}, "recording_events.1.timestamp"),
        (event(float("inf")), "number"),
        ({"kind": "rrweb", "timestamp": SENT_AT}, "recording_events.1.data"),
        ("text", "recording_events.1"),
    ],
)
def test_one_bad_event_refuses_the_whole_batch(api, bad, named):
    recording = visit(api)
    reply = api.post(f"{recording}/events", content=json.dumps(batch(event(), bad)))
    assert (refusal(reply), named in reply.json()["error"]) == ((422, "invalid"), True), reply.text
    assert (counts(api, recording), stored(api, recording)) == ((0, 0), [])


def test_the_edges_of_the_window_and_an_empty_batch_are_taken(api):
    recording = visit(api)
    assert post(api, recording, event(ago=DAY), event(ago=-60_000), event(ago=0.5)).status_code == 201
    assert post(api, recording).json() == {"stored": 0}


def test_a_body_that_is_no_batch_says_why(api):
    recording, whole = visit(api), gzip.compress(json.dumps(batch(event())).encode())
    for body, headers, status in [
        (b"", {}, 400),
        (b'{"sent_at": 1, "recor', {}, 400),
        (b"\x80\x81", {}, 400),
        (b"[]", {}, 422),
        (b"7", {}, 422),
        (b'{"recording_events": []}', {}, 422),
        (b"{}", GZIP, 400),
        (whole[:-5], GZIP, 400),
        (whole, {"Content-Encoding": "br"}, 415),
    ]:
        assert api.post(f"{recording}/events", content=body, headers=headers).status_code == status, body
    assert counts(api, recording) == (0, 0)


def test_a_batch_may_nest_512_levels_and_is_masked_at_the_bottom(api):
    recording = visit(api)
    for levels in (513, 100_000):
        reply = api.post(f"{recording}/events", content=nested(levels))
        assert (reply.status_code, "512 levels" in reply.text) == (422, True)
    for kind in ("rrweb", "console"):
        body = nested(512).replace("HERE", api.key).replace("rrweb", kind)
        assert api.post(f"{recording}/events", content=body).status_code == 201
        assert "[" * 509 + '"[REDACTED]"' in api.get(f"{recording}/events?kind={kind}").text


def test_text_as_browsers_really_send_it(any_api):
    recording = visit(any_api)
    body = b"\xef\xbb\xbf" + json.dumps(batch(event(["cut \ud83d", "nul \0", "日本語 😀"]))).encode() + b"\r\n"
    assert any_api.post(f"{recording}/events", content=body).status_code == 201
    assert stored(any_api, recording)[0]["data"] == ["cut \ufffd", "nul \0", "日本語 😀"]


def test_a_batch_over_a_cap_counts_as_dropped(any_api):
    recording = visit(any_api)
    assert post(any_api, recording, *[event()] * 1000).status_code == 201
    assert refusal(post(any_api, recording, *[event()] * 1001)) == OVER
    assert counts(any_api, recording) == (1000, 1001)
    assert refusal(post(any_api, recording, *[event("x" * 500_000)] * 5)) == OVER
    assert counts(any_api, recording) == (1000, 1006)


def test_a_gzipped_batch_is_held_to_its_inflated_size(api):
    recording = visit(api)
    headers = with_token(api, recording) | GZIP
    text = json.dumps(batch(event("fits"))).encode()
    for size, status in ((1 << 20, 201), ((1 << 20) + 1, 413)):
        reply = api.post(f"{recording}/events", content=gzip.compress(text.ljust(size)), headers=headers)
        assert reply.status_code == status
    assert counts(api, recording) == (1, 1)


def test_inflating_stops_at_the_limit():
    gigabyte = gzip.compress(bytes(4 << 20)) * 256
    tracemalloc.start()
    size = sum(map(len, inflated(gigabyte, 1000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (size, peak < 500_000) == (1001, True)


def test_a_recordings_caps_hold_against_batches_that_come_together(hosted, database_url):
    limits = {"recording_events": 10, "recording_bytes": 5000}
    http = hosted(auth=lambda _: "someone", database_url=database_url, recording_limits=limits)
    recording = visit(http)
    assert refusal(post(http, recording, event("x" * 5000))) == OVER
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: post(http, recording, event(), event()).status_code, range(8))
    assert sorted(statuses) == [201] * 5 + [413] * 3
    assert (counts(http, recording), len(stored(http, recording))) == ((10, 7), 10)


def test_limits_from_the_environment_leave_the_others_as_they_are(hosted, monkeypatch):
    monkeypatch.setenv("PILOTHOUSE_RECORDING_LIMITS", '{"batch_bytes": 3000000}')
    http = hosted(auth=LocalOnly())
    assert http.get("/api/console").json()["recording_limits"]["batch_events"] == 1000
    assert post(http, visit(http), event("x" * 2_000_000)).status_code == 201
