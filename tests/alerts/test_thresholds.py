from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from pilothouse import LocalOnly
from pilothouse.alerts import outbox
from pilothouse.alerts.thresholds import checking, measuring
from tests.evaluations.test_live_scoring import new_rule, scored
from tests.support import generations
from tests.support.alerts import deliveries, new_alert, new_channel
from tests.support.processes import wait_for
from tests.support.spans import metrics, send, simple

PRODUCTION = {"deployment.environment.name": "production"}


def test_an_alert_measures_what_metrics_shows(any_api):
    http = any_api
    send(http, simple(error="Boom", took=9), simple(), simple(), simple(agent="other"), resource=PRODUCTION)
    send(http, simple(error="Boom", ago=1800), resource={"service.name": "depot"})
    send(http, simple(error="Boom", attributes={"pilothouse.source": "evaluation"}))

    def read(metric, threshold=0, **condition):
        alert = new_alert(http, metric, threshold, **{"min_samples": 1} | condition)
        return alert["value"], alert["samples"], alert["state"]

    assert read("error_rate") == (25, 4, "firing")
    assert read("error_rate", 25) == (25, 4, "ok")
    assert read("error_rate", min_samples=5) == (25, 4, "too_few")
    assert read("error_rate", window_minutes=120) == (40, 5, "firing")
    assert read("error_rate", window_minutes=60, service="depot") == (100, 1, "firing")
    assert read("error_rate", agent="other", environment="production") == (0, 1, "ok")
    assert read("error_rate", sources=["evaluation"]) == (100, 1, "firing")
    assert read("p95_ms", environment="staging") == (None, 0, "too_few")
    totals = metrics(http, range="1h", environment="production")["totals"]
    for metric in ("p50_ms", "p95_ms", "p99_ms", "cost"):
        assert read(metric) == (totals[metric], 4, "firing")
    assert read("cost", min_samples=100)[2] == "firing"

    alert = new_alert(http, "p95_ms", 2500, agent="desk", service="shop", window_minutes=120)
    assert alert["description"] == "p95 latency above 2.5 s in 2 hours, for agent desk and service shop"
    assert (alert["reading"], alert["path"]) == (
        "9 s over 3 requests (10 needed)",
        "/metrics?hours=2&agent=desk&service=shop",
    )


@pytest.mark.slow
def test_a_live_score_fires_below_its_threshold(any_api):
    http = any_api
    generations.send(http, generations.spans())
    rule = new_rule(http, generations.observed(http), look_back_hours=1)
    generations.send(http, generations.spans("Renewed it"))
    scored(http, rule, 2)
    service = http.get("/api/traces").json()["traces"][0]["service"]

    def read(threshold, **condition):
        alert = new_alert(http, "live_score", threshold, live_rule_id=rule["id"], min_samples=2, **condition)
        return alert["value"], alert["state"]

    assert [read(0.7), read(0.6), read(0.7, service=service)] == [(0.625, "firing"), (0.625, "ok"), (0.625, "firing")]
    assert read(0.7, environment="nowhere") == (None, "too_few")


def test_an_alert_recovers_after_a_calm_that_grows_when_it_relapses(hosted, receiver, monkeypatch):
    http, began = hosted(auth=LocalOnly()), datetime.now(UTC).replace(second=30)
    check, minutes = checking.check_alerts, [0]
    monkeypatch.setattr(checking, "check_alerts", lambda *_: None)  # The schedule would check between the steps.
    monkeypatch.setattr(outbox, "BURST", 100)
    for module in (checking, measuring):
        monkeypatch.setattr(module, "now", lambda: began + timedelta(minutes=minutes[0]))
    channel = new_channel(http, receiver)
    new_alert(http, "error_rate", 40, "Errors", window_minutes=5, min_samples=2)

    def at(minute, *errors):
        minutes[0], ago = minute, (datetime.now(UTC) - began).total_seconds() - minute * 60
        if errors:
            send(http, *(simple(error=error, ago=ago) for error in errors))
        check(http.console.traces, "default")
        return http.get("/api/alerts").json()["alerts"][0]["state"]

    assert [at(0, "Boom"), at(1, "Boom")] == ["too_few", "firing"]
    receiver.wait_for(1)
    # It wavers about the threshold, and then one failure is too few to fire but enough to go on firing.
    assert [at(2, None, None, None, None), at(3, "Boom"), at(4, None, None), at(9, "Boom"), at(14, None)] == [
        "firing"
    ] * 5
    assert [at(18, None), at(19, None, None)] == ["firing", "ok"]
    receiver.wait_for(2)
    assert at(25, "Boom", "Boom") == "firing"
    receiver.wait_for(3)
    assert [at(31), at(45), at(46)] == ["firing", "firing", "too_few"]

    sent = [each.json["data"] for each in receiver.wait_for(4)]
    assert [each["title"].removeprefix("Errors ") for each in sent] == [
        "is firing",
        "has recovered",
        "is firing",
        "has stopped firing, with nothing to measure",
    ]
    assert sent[0]["text"] == "Error rate above 40% in 5 minutes.\nNow: 100% over 2 requests."
    assert len(deliveries(http, channel)) == 4


@pytest.mark.slow
def test_two_servers_check_by_themselves_and_tell_once(serve, postgres_url, receiver):
    env = {"PILOTHOUSE_DATABASE_URL": postgres_url(), "PILOTHOUSE_SECRET_KEY": "made-up-secret-key-for-tests-7731"}
    first, second = serve(env=env), serve(env=env)
    key = first.run("keys", "create", "--name", "tests").stdout.strip()
    with first.client(key) as one, second.client(key) as other:
        channel = new_channel(one, receiver)
        new_alert(one, "error_rate", 5, min_samples=1)
        send(other, simple(error="Boom"))
        with psycopg.connect(env["PILOTHOUSE_DATABASE_URL"], autocommit=True) as database:
            # In place of waiting for the minute's end.
            sooner = "UPDATE pilothouse_jobs SET due_at = now() WHERE id = 'alerts.check' AND worker IS NULL"
            wait_for(lambda: database.execute(sooner) and receiver.received)
        assert [each["type"] for each in deliveries(other, channel)] == ["alert.firing"]


def test_whatever_ends_a_firing_is_told_to_the_alerts_own_channels(api, receiver):
    own, other = new_channel(api, receiver, notices=[]), new_channel(api, receiver)
    send(api, simple(error="Boom"))
    path = f"/api/alerts/{new_alert(api, 'error_rate', 5, 'Errors', [own['id']], min_samples=1)['id']}"
    receiver.wait_for(1)
    higher = {"metric": "error_rate", "threshold": 50, "min_samples": 1}
    assert api.patch(path, json={"condition": higher}).json()["alert"]["state"] == "firing"
    assert api.patch(path, json={"paused": True}).json()["alert"]["state"] == "paused"
    assert receiver.wait_for(2)[1].json["data"]["title"] == "Errors was paused while it fired"
    assert deliveries(api, other) == []
    api.delete(own["path"]).raise_for_status()
    assert api.patch(path, json={"paused": False}).json()["alert"]["channel_ids"] == []


def test_a_channel_hears_when_it_is_taken_off_a_firing_alert_or_put_on_one(api, receiver):
    subscribed, named = new_channel(api, receiver), new_channel(api, receiver, notices=[])
    send(api, simple(error="Boom"))
    path = f"/api/alerts/{new_alert(api, 'error_rate', 5, 'Errors', min_samples=1)['id']}"
    receiver.wait_for(1)
    for channels, messages in [([named], 3), ([named], 3), ([subscribed, named], 4)]:
        api.patch(path, json={"channel_ids": [each["id"] for each in channels]}).raise_for_status()
        receiver.wait_for(messages)

    assert [(each["type"], each["title"]) for each in reversed(deliveries(api, subscribed))] == [
        ("alert.firing", "Errors is firing"),
        ("alert.recovered", "Errors no longer tells this channel, and was still firing"),
        ("alert.firing", "Errors is firing"),
    ]
    assert [each["type"] for each in deliveries(api, named)] == ["alert.firing"]


def test_a_condition_that_makes_no_sense_is_refused(api):
    for condition, status in [
        ({"metric": "error_rate", "threshold": 100}, 422),
        ({"metric": "cost", "threshold": -1}, 422),
        ({"metric": "cost", "threshold": 1, "window_minutes": 100}, 422),
        ({"metric": "cost", "threshold": 1, "enviroment": "production"}, 422),
        ({"metric": "live_score", "threshold": 0.5}, 422),
        ({"metric": "live_score", "threshold": 80, "live_rule_id": "none"}, 422),
        ({"metric": "live_score", "threshold": 0.5, "live_rule_id": "none"}, 404),
    ]:
        assert api.post("/api/alerts", json={"name": "New", "condition": condition}).status_code == status, condition
    assert api.get("/api/alerts").json() == {"alerts": []}
