"""One of everything, made as a user would make it. Each function gives the ids that the readers need."""

import json
import re
from datetime import UTC, datetime
from unittest.mock import patch

from sqlalchemy import update

from pilothouse.access.members.models import MemberLink
from pilothouse.core.database import NO_TENANT, now
from pilothouse.sandboxes.models import HolderAddress
from pilothouse.sandboxes.publishing.models import PullRequest
from tests.handoff.operators import Operator
from tests.projects.fixing.conftest import Loop, prices
from tests.stored.facts import ATTACHMENT, HISTORY, IMAGE_URL, SECRETS
from tests.support import alerts, explorations, generations, publishing, recordings
from tests.support.agents import calling, new_agent, run
from tests.support.members import add_member
from tests.support.processes import client, wait_for
from tests.support.projects import new_project, with_scenarios
from tests.support.sample_trace import sample_trace
from tests.support.sandbox_browsers import start_browser
from tests.support.setup import put_secrets, turn_by_turn

FAR_AHEAD = datetime(2200, 1, 1, tzinfo=UTC)
CATALOG = """
catalog: support_desk
products:
  - key: triage
    agent: Support
    sets:
      - key: smoke
        scenarios:
          - {key: refund_time, prompt: "When does the money arrive?", expect: {contains: [business days]}}
"""


def done(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def last_part(path):
    return path.rpartition("/")[2]


def change_rows(http, model, **values):
    """For what only time would bring about."""
    with http.console.platform.database.across_tenants(write=True) as connection:
        connection.execute(update(model).values(values))


def add_people(http):
    viewer = add_member(http.console.platform, "member", email="viewer@example.com")
    done(http.patch(f"/api/members/{viewer.id}", json={"role": "viewer"}))
    with client(http.base_url) as stranger:
        stranger.post("/api/session", json={"email": viewer.email, "password": "a wrong guess"})
    link = done(http.post("/api/invitations", json={"email": "invited@example.com"}))
    change_rows(http, MemberLink, expires_at=FAR_AHEAD)
    key = done(http.post("/api/api_keys", json={"name": "Exporter"}))["api_key"]["token"]
    return {"key": key, "invitation": re.search('#([^"]+)', json.dumps(link))[1], "cookies": dict(http.cookies)}


def add_settings(http, receiver):
    done(http.put("/api/prices", json={"model": "own-model", "input": 2, "output": 10}))
    done(http.put("/api/data/retention", json={"max_megabytes": 20000}))
    done(http.put("/api/data/redaction", json={"kinds": ["card"], "patterns": [r"PAT-\d+"]}))
    done(http.post("/api/data/erasures", json={"user": "gone"}))
    wait_for(lambda: done(http.get("/api/data/erasures"))["erasures"][0]["status"] == "done", 120)
    server = {"key": "stock", "url": f"{receiver.url}/mcp", "headers": {"X-Key": SECRETS["mcp_server"]}}
    done(http.post("/api/mcp_servers", json=server))
    alerts.new_alert(http, "cost", 5, "Costly")
    return {"channel": alerts.new_channel(http, receiver, name="On call")["id"]}


def add_traces(http, model):
    parts = [{"type": "text", "text": "Is this lantern mine?"}, {"type": "image_url", "image_url": {"url": IMAGE_URL}}]
    messages = json.dumps([{"role": "system", "content": HISTORY}, {"role": "user", "content": parts}])
    native = sample_trace(**{"llm.model": "own-model", "prompt.input.messages": messages, "shelf": "B7"})
    done(http.post("/api/traces", json=native))
    pictured = native["traces"][0]["trace_id"]
    done(http.post(f"/api/traces/{pictured}/scores", json={"name": "feedback", "value": 0, "comment": "Too slow"}))
    http.post("/v1/traces", content="Not a trace", headers={"Content-Type": "text/csv"})

    generations.send(http, generations.spans(model="own-model", agent="Lender", failed=True))
    lender = generations.observed(http, "Lender")["id"]
    target = {"url": f"{model.url}/answer", "headers": {"X-Key": SECRETS["target"]}}
    done(http.put(f"/api/agents/{lender}/target", json=target))
    model.script = generations.grading
    rule = {"agent_id": lender, "name": "Tone", "sample_rate": 1, "quiet_seconds": 0, "judge_model": generations.JUDGE}
    rule = done(http.post("/api/live_scoring/rules", json={"rule": rule | {"criteria": [generations.POLITE]}}))["rule"]
    root, call = generations.spans(model="own-model", agent="Lender", ago=0)
    root["attributes"].append({"key": "gen_ai.conversation.id", "value": {"stringValue": "thread-1"}})
    generations.send(http, [call])
    scored = generations.send(http, [root])
    wait_for(lambda: done(http.get(f"/api/live_scoring/rules/{rule['id']}/scores"))["overall"]["scored"])
    return {"pictured": pictured, "scored": scored, "lender": lender, "live_rule": rule["id"]}


def add_runs(http, model):
    agent = new_agent(http, "Support", provider="openai", model="own-model", tools=["order_status", "refund"])
    path = f"/api/agents/{agent['id']}"
    done(http.patch(path, json={"agent": {"instructions": "Help with orders."}}))
    done(http.post(f"{path}/memories", json={"content": "Lanterns ship on Fridays."}))
    done(http.post("/api/templates/data-analyst/use"))
    (catalog,) = done(http.post("/api/scenario_catalogs", json={"document": CATALOG}))["catalogs"]

    model.script = calling(("order_status", {"order_id": 1042}))
    form = {"data": {"prompt": "Where is this order?"}, "files": {"attachments[]": ("order.txt", ATTACHMENT.encode())}}
    ended = done(http.post(f"{path}/test", **form))["run"]
    visit = recordings.visit(http, ended["context_id"])
    done(recordings.post(http, visit, recordings.event({"text": "In a row"}, ago=1000)))
    with patch("pilothouse.recordings.storing.LARGEST_IN_A_ROW", 0):  # A batch of that size would swell the store.
        done(recordings.post(http, visit, recordings.event({"text": "In a blob"})))
    done(http.post(f"{visit}/complete"))

    conversation = done(http.post(f"{path}/conversations", json={}))["conversation"]["id"]
    model.script = turn_by_turn([("order_status", {"order_id": 7})], [("refund", {"order_id": 7})])
    paused = run(http, agent, "Refund order 7.", context_id=conversation)
    return {
        "agent": agent["id"],
        "catalog": catalog["id"],
        "catalog_set": catalog["products"][0]["sets"][0]["id"],
        "ended_run": ended["id"],
        "attachment": ended["attachments"][0]["id"],
        "conversation": ended["context_id"],
        "visit": last_part(visit),
        "paused_run": paused["id"],
    }


def add_browsing_run(http, model, site):
    """It waits for an answer, and its browser is saved as the console closes."""
    model.script = turn_by_turn([("browser_navigate", {"url": site.url})], [("ask_user", {"question": "Which plan?"})])
    agent = new_agent(http, "Buyer", provider="openai", model="own-model", tools=["browser", "ask"])
    return {"browsing_run": run(http, agent)["id"]}


def add_fix(http, github):
    loop = Loop(http, name="Prices")
    sandbox, suite_run = f"/api/sandboxes/{loop.sandbox['id']}", f"{loop.suite}/runs/{loop.run['id']}"
    done(http.post(f"{sandbox}/claude_login"))
    fix = loop.start(prices())
    assert loop.settled(fix)["status"] == "verified"
    assert publishing.publish(http, loop.sandbox, code_session_id=fix)["status"] == "published"
    # A reader would ask GitHub about any other state.
    github.pulls[http.repository][0] |= {"state": "closed", "merged": True}
    change_rows(http, PullRequest, state_read_at=datetime(2000, 1, 1, tzinfo=UTC))
    assert done(http.get(f"{sandbox}/pull_request"))["published"]["state"] == "merged"
    done(http.delete(f"{sandbox}/claude_login"))

    start_browser(http, loop.sandbox)
    grant = done(http.post(f"{sandbox}/browser-access", json={"allowed_tools": ["status", "click"]}))
    with client("", grant["token"]) as holder:
        Operator(grant, holder).do("click", selector="body")
    done(http.delete(sandbox))
    wait_for(lambda: done(http.get(f"{sandbox}/browser"))["browser"]["status"] == "stopped")
    with http.console.platform.database.write(NO_TENANT) as session:  # Only servers on PostgreSQL write these.
        session.add(HolderAddress(process_id="gone", holder_id="gone", host="127.0.0.1", port=0, seen_at=now()))
    ids = {"evaluation": last_part(loop.suite), "evaluation_run": last_part(suite_run)}
    return ids | {"sandbox": loop.sandbox["id"], "code_session": fix}


def add_project(http):
    project = new_project(http, "acme/shop", name="Shop")
    done(put_secrets(http, project, PAYMENTS_KEY=SECRETS["project"]))
    done(http.patch(f"/api/projects/{project['id']}/setup", json={"auto": False}))
    with_scenarios(http, project)
    exploration = explorations.submit(http, {"project_id": project["id"]}, "Do you sell rope?")
    return {"project": project["id"], "exploration": last_part(exploration)}
