import pytest
from sqlalchemy import select
from standardwebhooks import Webhook, WebhookVerificationError

from pilothouse import LocalOnly
from pilothouse.alerts.causes import tell_of_requests
from pilothouse.alerts.models import Delivery
from pilothouse.core.models import Job
from tests.support.agents import calling, connect, new_agent, run
from tests.support.alerts import CHANNELS, attempted, deliveries, new_alert, new_channel, send_test
from tests.support.hosting import asgi_client
from tests.support.replays import replay
from tests.support.spans import send, simple
from tests.support.suites import publish, result


def asker(http, model, *questions, name="Helper"):
    connect(http, model)
    model.script = calling(*[("ask_user", {"question": each}) for each in questions])
    return new_agent(http, name, tools=["ask"])


def test_a_waiting_request_is_sent_once_signed_and_with_its_link(any_api, model, receiver):
    channel = new_channel(any_api, receiver)
    paused = run(any_api, asker(any_api, model, "Is sk-made-up-for-tests the key? ☃"))
    (posted,) = receiver.wait_for(1)

    sent = Webhook(channel["secret"]).verify(posted.body, posted.headers)
    assert (sent["type"], sent["data"]["title"]) == ("input_request.waiting", "Helper has a question")
    assert sent["data"]["text"] == "Is [REDACTED] the key? ☃"
    assert sent["data"]["url"] == f"{any_api.server.url}/runs/{paused['id']}"
    assert sent["data"]["input_request_id"] == paused["input_requests"][0]["id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(channel["secret"]).verify(posted.body.replace(b"Helper", b"Other"), posted.headers)
    delivery = attempted(any_api, channel)
    assert (delivery["id"], delivery["status"]) == (posted.headers["webhook-id"], "delivered")

    tell_of_requests(any_api.platform, any_api.tenant_id, paused["id"])  # As when its job runs again.
    assert any_api.get(CHANNELS).json()["channels"][0]["waiting"] == 0
    assert len(deliveries(any_api, channel)) == 1
    with any_api.platform.database.read(any_api.tenant_id) as session:
        assert session.scalars(select(Delivery.content)).all() == [None]


def test_slack_gets_users_text_as_text_and_one_message_for_one_pause(api, model, receiver):
    new_channel(api, receiver, "slack")
    paused = run(api, asker(api, model, "<!channel> *now* & <https://a.test|b>", "And?", name="@here [a](b) <@U1>"))
    (posted,) = receiver.wait_for(1)

    texts = [block.get("text") or block["elements"][0] for block in posted.json["blocks"]]
    link = f"{api.server.url}/runs/{paused['id']}"
    assert {each["text"] for each in texts if each["type"] == "mrkdwn"} == {f"<{link}|Answer it>"}
    words = "\n".join(each["text"] for each in texts if each["type"] == "plain_text")
    assert "&lt;!channel&gt; *now* &amp; &lt;https://a.test|b&gt;" in words
    assert "<" not in words
    assert posted.json["text"] == f"2 requests waiting for a person\n{link}"
    assert "webhook-signature" not in posted.headers

    run(api, asker(api, model, "One", name="@all [a](b) <@U2>"))
    assert "@\u200ball [a]\u200b(b) &lt;@\u200bU2&gt;" in receiver.wait_for(2)[1].json["text"]


def test_a_replay_tells_only_of_its_evaluation(api, model, receiver):
    new_channel(api, receiver, notices=["input_request.waiting", "evaluation.finished"])
    ended = replay(api, asker(api, model, "Which?"), [{"prompt": "Hi", "answers": ["This"]}])
    (sent,) = [each.json for each in receiver.wait_for(1)]
    assert (sent["type"], sent["data"]["run_id"], sent["data"]["passed"]) == ("evaluation.finished", ended["id"], 1)


def test_a_regression_names_what_broke_and_takes_the_place_of_the_finished_notice(api, receiver):
    both = new_channel(api, receiver, notices=["evaluation.finished", "evaluation.regressed"])
    usual = new_channel(api, receiver)
    _, first = publish(api, [result("refund"), result("hours")])
    receiver.wait_for(1)
    suite, second = publish(api, [result("refund", status="failed"), result("hours")])
    data = receiver.wait_for(3)[2].json["data"]

    assert [each["type"] for each in deliveries(api, both)] == ["evaluation.regressed", "evaluation.finished"]
    assert [each["title"] for each in deliveries(api, usual)] == ["Published regressed"]
    assert (data["regressed"], data["passed"], data["total"]) == (["refund"], 1, 2)
    base, later = (each.rpartition("/")[2] for each in (first, second))
    assert data["url"] == f"{api.server.url}{suite.removeprefix('/api')}/compare?base={base}&run={later}"


def test_links_follow_a_public_url_that_has_changed_since_the_channel_was_saved(hosted, receiver):
    http = hosted(auth=lambda request: "ada", public_url="https://ops.example/old")
    new_channel(http, receiver)
    send(http, simple(error="Boom"))
    for count, moved in enumerate(["https://console.example", "https://ops.example/new"], 1):
        http.console.platform.settings.public_url = moved
        new_alert(http, "error_rate", 5, min_samples=1)
        assert receiver.wait_for(count)[-1].json["data"]["url"] == f"{moved}/metrics?range=1h"


def test_nothing_is_queued_that_no_channel_wants_and_links_keep_the_mount(new_console, receiver):
    console = new_console(auth=LocalOnly())
    with asgi_client(console.wrap_asgi(None, "/ops/console"), "/ops/console") as http:
        channel = new_channel(http, receiver, notices=["alert.firing"])
        console.platform.jobs.close()
        publish(http, [result("one")])
        with console.platform.database.read("default") as session:
            assert session.scalars(select(Job.name).where(Job.name.startswith("alerts."))).all() == []
        send_test(http, channel)
        assert receiver.received[0].json["data"]["url"] == f"{str(http.base_url).rstrip('/')}/alerts"
        console.platform.settings.public_url = "http://localhost"
        send_test(http, channel)
        assert receiver.received[1].json["data"]["url"] == "http://localhost/ops/console/alerts"
