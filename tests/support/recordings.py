"""Recordings, made and read over HTTP."""

from tests.support.agents import new_agent

SENT_AT = 1_767_225_600_000


def new_conversation(http):
    reply = http.post(f"/api/agents/{new_agent(http)['id']}/conversations", json={})
    return reply.raise_for_status().json()["conversation"]["id"]


def visit(http, conversation_id=None):
    """The path of a new recording of the workbench."""
    reply = http.post("/api/session_recordings", json={"agent_context_id": conversation_id or new_conversation(http)})
    assert reply.status_code == 201, reply.text
    return f"/api/session_recordings/{reply.json()['recording']['id']}"


def event(data=None, kind="rrweb", ago=0):
    return {"kind": kind, "timestamp": SENT_AT - ago, "data": data}


def batch(*events):
    return {"sent_at": SENT_AT, "recording_events": list(events)}


def post(http, recording, *events, **options):
    return http.post(f"{recording}/events", json=batch(*events), **options)


def with_token(http, recording, **fields):
    """The headers that send a new ingest token."""
    reply = http.post(f"{recording}/ingest_token", json=fields or None)
    assert reply.status_code == 201, reply.text
    return {"Authorization": f"Bearer {reply.json()['token']}"}


def row_of(http, recording):
    return http.get(recording).raise_for_status().json()["recording"]


def pages(http, recording, **query):
    while True:
        yield (page := http.get(f"{recording}/events", params=query).raise_for_status().json())
        if not page["has_more"]:
            return
        query["after"] = page["next_after"]


def stored(http, recording, **query):
    return [each for page in pages(http, recording, **query) for row in page["events"] for each in row["events"]]


def refusal(reply):
    return reply.status_code, reply.json()["code"]
