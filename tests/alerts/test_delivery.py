import socket
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import delete, update
from standardwebhooks import Webhook

from pilothouse import LocalOnly
from pilothouse.alerts import history, outbox
from pilothouse.alerts.forms.posting import post_json
from pilothouse.alerts.models import Channel, Delivery
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.records import locked_alerts
from pilothouse.alerts.schemas import NOTICE_TYPES
from pilothouse.core.models import Job
from pilothouse.core.settings import Settings
from tests.support.agents import answer, calling, connect, new_agent, run
from tests.support.alerts import CHANNELS, TOKEN, attempted, deliveries, new_alert, new_channel, send_test
from tests.support.local_server import Answer
from tests.support.processes import wait_for
from tests.support.receivers import Receiver
from tests.support.spans import send, simple
from tests.support.suites import publish, result


def fire(http):
    send(http, simple(error="Boom"))
    return new_alert(http, "error_rate", 5, min_samples=1)


def mend(http, channel, receiver):
    """Saving its address makes the next attempt at once."""
    http.patch(channel["path"], json={"url": f"{receiver.url}/{TOKEN}"}).raise_for_status()


def test_a_failure_is_tried_again_under_the_same_id_and_holds_up_what_follows(any_api, receiver):
    http, receiver.answers = any_api, [Answer(503, f"No route /{TOKEN}".encode(), {"Retry-After": "900"})]
    channel = new_channel(http, receiver)
    fire(http)
    failed = attempted(http, channel)
    assert (failed["status"], failed["outcome"]) == ("pending", "The receiver answered 503: No route [REDACTED]")
    waits = datetime.fromisoformat(failed["next_attempt_at"]) - datetime.fromisoformat(failed["attempted_at"])
    assert round(waits / timedelta(minutes=1)) == 15
    fire(http), fire(http)
    assert http.get(CHANNELS).json()["channels"][0]["waiting"] == 2

    mend(http, channel, receiver)
    first, again, digest = receiver.wait_for(3)
    assert (first.headers["webhook-id"], first.body) == (again.headers["webhook-id"], again.body)
    assert (digest.json["type"], digest.json["data"]["title"]) == ("digest", "2 alerts fired")


def test_a_message_is_given_up_in_the_end_and_410_pauses_the_channel(api, receiver):
    receiver.answers = [Answer(429, headers={"Retry-After": "900"}), Answer(500), Answer(400), Answer(410)]
    channel = new_channel(api, receiver)
    fire(api)
    attempted(api, channel)
    with api.platform.database.write(api.tenant_id) as session:
        session.execute(update(Delivery).values(created_at=datetime.now(UTC) - timedelta(hours=13)))
    mend(api, channel, receiver)
    assert attempted(api, channel, 2)["status"] == "failed"
    fire(api)
    receiver.wait_for(3)
    fire(api)
    wait_for(lambda: api.get(CHANNELS).json()["channels"][0]["paused"])
    fire(api)
    assert [(each["status"], each["attempts"]) for each in deliveries(api, channel)] == [
        ("failed", 1),
        ("failed", 1),
        ("failed", 2),
    ]
    assert api.get(CHANNELS).json()["channels"][0]["waiting"] == 0


def test_past_the_burst_notices_wait_for_one_digest_less_the_requests_that_were_answered(api, model, receiver):
    channel = new_channel(api, receiver)
    for count in range(1, outbox.BURST + 1):
        fire(api)
        receiver.wait_for(count)
    connect(api, model)
    model.script = calling(("ask_user", {"question": "Which?"}))
    (request,) = run(api, new_agent(api, tools=["ask"]))["input_requests"]
    wait_for(lambda: api.get(CHANNELS).json()["channels"][0]["waiting"])
    answer(api, request, "This").raise_for_status()
    many = [Notice(id=str(n), type="evaluation.finished", title="T", text="", path="/", action="A") for n in range(200)]
    with locked_alerts(api.platform, api.tenant_id) as session:
        outbox.post(api.platform, session, [session.get(Channel, channel["id"])], many)
    fire(api)
    assert len(receiver.received) == outbox.BURST

    with locked_alerts(api.platform, api.tenant_id) as session:
        outbox.plan_round(api.platform, session, session.get(Channel, channel["id"]), datetime.now(UTC))
    data = receiver.wait_for(outbox.BURST + 1)[-1].json["data"]
    assert data["counts"] == {"alert.firing": 1, "evaluation.finished": 200}
    assert (len(data["notices"]), data["notices"][0]["type"]) == (outbox.MOST_LISTED, "alert.firing")


@pytest.mark.slow
def test_a_thousand_waiting_requests_make_a_few_messages(api, model, receiver):
    channel = new_channel(api, receiver)
    connect(api, model)
    model.script = calling(*[("ask_user", {"question": f"Question {n}?"}) for n in range(25)])
    agent, began = new_agent(api, tools=["ask"]), datetime.now(UTC)
    for _ in range(40):
        run(api, agent)

    def accounted():
        sent = sum(each.json["data"]["count"] for each in receiver.received)
        return sent + api.get(CHANNELS).json()["channels"][0]["waiting"] == 1000

    wait_for(accounted)
    assert len(deliveries(api, channel)) <= outbox.BURST + (datetime.now(UTC) - began) / outbox.PACE


def test_the_test_button_says_what_happened_and_follows_no_redirect(api, receiver):
    channel = new_channel(api, receiver)
    receiver.answers = [Answer(307, headers={"Location": "/elsewhere"}), Answer(404, b"no_service")]
    outcomes = [send_test(api, channel) for _ in range(3)]
    assert [each["status"] for each in outcomes] == ["failed", "failed", "delivered"]
    assert "not followed" in outcomes[0]["outcome"]
    assert outcomes[1]["outcome"] == "The receiver answered 404: no_service"
    assert [each.path for each in receiver.received] == [f"/{TOKEN}"] * 3

    renewed = api.post(f"{channel['path']}/signing_secret").json()["signing_secret"]
    send_test(api, channel)
    for secret in (channel["secret"], renewed):
        assert Webhook(secret).verify(receiver.received[-1].body, receiver.received[-1].headers)["type"] == "test"
    shown = api.get(CHANNELS).text + api.get("/api/alerts/deliveries").text + api.server.output
    assert not any(secret in shown for secret in (TOKEN, renewed, channel["secret"]))

    api.delete(channel["path"]).raise_for_status()
    with api.platform.database.read(api.tenant_id) as session:
        assert api.platform.vault.names(session, "") == []


def test_a_tenant_reaches_no_private_address_that_is_not_allowed(api, receiver, monkeypatch):
    port = int(receiver.host.rpartition(":")[2])
    refused = send_test(api, new_channel(api, url=f"http://localhost:{port}/hook"))
    assert (refused["status"], "private address" in refused["outcome"]) == ("failed", True)

    answers = [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: answers)
    outcome = post_json(Settings(multi_tenant=True), f"http://hooks.example.test:{port}/", b"{}", {})
    assert (outcome.is_final, receiver.connections) == (True, [])


def test_a_team_sends_through_its_proxy_unless_the_host_is_exempt(hosted, receiver, monkeypatch):
    http = hosted(auth=lambda request: "ada")
    channel = new_channel(http, receiver)
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.host)
        for exempt in ("other.test", "127.0.0.1"):
            monkeypatch.setenv("no_proxy", exempt)
            assert send_test(http, channel)["status"] == "delivered"
    assert [each.path for each in proxy.received + receiver.received] == [f"{receiver.url}/{TOKEN}", f"/{TOKEN}"]


def test_the_history_and_the_tests_are_bounded(api, receiver):
    channel = new_channel(api, receiver)
    notice = Notice(id="old", type="test", title="Old", text="", path="/", action="A")
    with locked_alerts(api.platform, api.tenant_id) as session:
        for _ in range(history.MOST_KEPT + 2):
            history.add_delivery(session, session.get(Channel, channel["id"]), notice).status = "delivered"
    assert len(api.get("/api/alerts/deliveries?per_page=500").json()["deliveries"]) == history.MOST_KEPT
    assert api.post(f"{channel['path']}/test").status_code == 429


def test_each_listed_channel_has_its_own_notices_and_last_message(any_api, receiver):
    tested = new_channel(any_api, receiver, notices=["alert.firing"])
    new_channel(any_api, receiver, notices=[])
    _, last = send_test(any_api, tested), send_test(any_api, tested)
    listed = any_api.get(CHANNELS).json()["channels"]
    assert [(each["notices"], each["last_delivery"]) for each in listed] == [(["alert.firing"], last), ([], None)]


def test_a_channel_that_cannot_work_is_refused(api, receiver):
    taken = new_channel(api, receiver)["name"]
    for fields, says in [
        ({}, "in full"),
        ({"url": "hooks.example.test/a"}, "in full"),
        ({"url": "file:///etc/hosts"}, "in full"),
        ({"url": "https://example.test:99999/"}, "in full"),
        ({"url": "https://example.test/a\r\nX: y"}, "in full"),
        ({"url": "https://me:made-up@example.test/"}, "login"),
        ({"addresses": ["a@example.test"]}, "takes addresses"),
        ({"url": receiver.url, "name": f" {taken} "}, "Another channel"),
        ({"url": receiver.url, "notices": ["everything"]}, "notices"),
        ({"kind": "mail", "addresses": ["a@example.test"]}, "off for tenants"),
    ]:
        reply = api.post(CHANNELS, json={"name": "New", "kind": "webhook"} | fields)
        assert (reply.status_code, says in reply.json()["error"]) == (422, True), reply.text
    assert len(api.get(CHANNELS).json()["channels"]) == 1


@pytest.mark.slow
def test_what_was_owed_is_sent_once_after_the_jobs_are_lost(hosted, receiver):
    http = hosted(auth=LocalOnly())
    jobs, channel = http.console.platform.jobs, new_channel(http, receiver, notices=NOTICE_TYPES)
    publish(http, [result("one")], suite="Told")
    attempted(http, channel)
    jobs.close()
    fire(http), publish(http, [result("one")], suite="Owed")
    with http.console.platform.database.across_tenants(write=True) as connection:
        connection.execute(delete(Job))
    jobs.start()

    def titles():
        sent = [each.json["data"] for each in receiver.received]
        return [part["data"]["title"] for data in sent for part in data.get("notices", [{"data": data}])]

    wait_for(lambda: len(titles()) >= 3)
    assert sorted(title.split()[0] for title in titles()) == ["Alert", "Owed", "Told"]
