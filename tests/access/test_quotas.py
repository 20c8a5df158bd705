import pytest

from pilothouse import LocalOnly, PilothouseError
from tests.support.sample_trace import sample_trace


def broken(*_):
    raise LookupError("billing is down")


@pytest.mark.parametrize(("answer", "message"), [(False, "used up"), ("Your plan allows no more.", "Your plan")])
def test_denied_ingest_is_a_429_and_stores_nothing(hosted, answer, message):
    asked = []
    http = hosted(auth=LocalOnly(), quota_checker=lambda *question: asked.append(question) or answer)
    reply = http.post("/api/traces", json=sample_trace())
    assert (reply.status_code, reply.json()["code"], reply.headers["retry-after"]) == (429, "quota_exceeded", "60")
    assert message in reply.json()["message"]
    assert asked == [("default", "trace_ingest")]
    assert http.get("/api/traces").json()["traces"] == []


def test_allowed_ingest_is_recorded(hosted):
    recorded = []
    http = hosted(auth=LocalOnly(), quota_checker=lambda *_: None, usage_recorder=lambda *use: recorded.append(use))
    assert http.post("/api/traces", json=sample_trace()).status_code == 202
    assert recorded == [("default", "trace_ingest", 1)]


def test_a_broken_checker_asks_the_sender_to_retry(hosted):
    reply = hosted(auth=LocalOnly(), quota_checker=broken).post("/api/traces", json=sample_trace())
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")


def test_a_broken_recorder_loses_no_trace(hosted, caplog):
    http = hosted(auth=LocalOnly(), usage_recorder=broken)
    assert http.post("/api/traces", json=sample_trace()).status_code == 202
    assert len(http.get("/api/traces").json()["traces"]) == 1
    assert "billing is down" in caplog.text


def test_any_other_denial_is_a_402(new_console):
    caller = new_console(auth=LocalOnly(), quota_checker=lambda *_: False).platform.own_caller()
    with pytest.raises(PilothouseError) as refusal:
        caller.check_quota("execution")
    assert (refusal.value.status, refusal.value.body()["upgrade_required"]) == (402, True)
