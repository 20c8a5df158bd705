"""Members, keys, prices, providers, MCP servers, alerts and the like, each up to about its limit."""

from typing import Any

from benchmarks.everything.filling.checkouts import store_rows
from benchmarks.everything.serving import Serving
from pilothouse.access.members.models import StoredMember
from pilothouse.alerts.models import Delivery
from pilothouse.core.database import new_id
from pilothouse.github.models import Installation
from pilothouse.upkeep.erasing.schemas import Counts
from pilothouse.upkeep.models import Erasure

COUNTS = dict.fromkeys(Counts.model_fields, 1)


def fill(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    writer, scale, post = serving.writer, serving.store.scale, serving.post
    for _ in range(scale):
        post("/api/api_keys", name=writer.name())
        post("/api/invitations", email=f"{writer.key()}@example.com")
        serving.http.put("/api/prices", json={"model": writer.key(), "input": 1, "output": 3}).raise_for_status()
        store_rows(serving, _rows(serving))
    for _ in range(min(scale, 90)):
        post("/api/provider_keys", provider=writer.key(), base_url="https://model.test/v1", credential=writer.key() * 2)
        post("/api/mcp_servers", key=writer.key(), url="https://tools.test/mcp")
        post("/api/alerts", name=writer.name(), condition={"metric": "cost", "threshold": 10**6}, channel_ids=[])
    for _ in range(min(scale, 15)):
        made = post("/api/alerts/channels", name=writer.name(), kind="webhook", url="https://hook.test/", notices=[])
        channel = made["channel"]["id"]
        fields = {"channel_id": channel, "type": "digest", "path": "/alerts", "status": "delivered", "attempts": 1}
        store_rows(serving, [Delivery(id=new_id(), title=writer.sentence(), **fields) for _ in range(min(scale, 100))])
    return {"channel": channel, "channel_name": made["channel"]["name"]}


def _rows(serving: Serving) -> list[Any]:
    writer = serving.writer
    account = {"account_login": writer.key(), "account_type": "User", "html_url": "", "permissions": {}}
    repositories = [{"full_name": f"{writer.key()}/{writer.key()}", "private": True, "default_branch": "main"}]
    return [
        StoredMember(email=f"{writer.key()}@example.com", name=writer.name(), role="member"),
        Installation(host="github.test", github_id=writer.random.getrandbits(40), repositories=repositories, **account),
        Erasure(status="done", counts=COUNTS, kept=[], created_at=writer.moment(), finished_at=writer.moment()),
    ]
