"""Short ways to make channels and alerts."""

from itertools import count

from tests.support.processes import wait_for

CHANNELS = "/api/alerts/channels"
TOKEN = "made-up-token-in-the-path-7731"
_numbers = count(1)


def new_channel(http, receiver=None, kind="webhook", **fields):
    """With its `path` in the API and its `secret`."""
    body = {"name": f"Channel {next(_numbers)}", "kind": kind} | (
        {"url": f"{receiver.url}/{TOKEN}"} if receiver else {}
    )
    reply = http.post(CHANNELS, json=body | fields)
    assert reply.status_code == 201, reply.text
    channel = reply.json()["channel"]
    return channel | {"path": f"{CHANNELS}/{channel['id']}", "secret": reply.json()["signing_secret"]}


def new_alert(http, metric, threshold, name=None, channel_ids=None, **condition):
    body = {"name": name or f"Alert {next(_numbers)}", "channel_ids": channel_ids}
    reply = http.post("/api/alerts", json=body | {"condition": {"metric": metric, "threshold": threshold} | condition})
    assert reply.status_code == 201, reply.text
    return reply.json()["alert"]


def send_test(http, channel):
    return http.post(f"{channel['path']}/test").raise_for_status().json()["delivery"]


def deliveries(http, channel):
    return http.get("/api/alerts/deliveries", params={"channel_id": channel["id"]}).json()["deliveries"]


def attempted(http, channel, attempts=1):
    """The newest message, once it has had that many attempts."""
    return wait_for(lambda: (rows := deliveries(http, channel)) and rows[0]["attempts"] >= attempts and rows[0])
