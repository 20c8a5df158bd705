"""Traces of an agent that runs elsewhere, and a stand-in judge."""

import json
import secrets
import time

from tests.support.model_server import Reply
from tests.support.processes import wait_for

GOOD = "Your copy of Middlemarch is renewed, and it is due on the ninth of March."
POLITE = {"key": "polite", "type": "llm_judge", "config": {"prompt": "Is it polite?"}}
JUDGE = "gpt-4o-mini"


def spans(answer=GOOD, *, model="gpt-4o-mini", agent="Desk", ms=900, failed=False, source=None, ago=5):
    """A root span and its model call. With no answer, the messages were not recorded."""
    trace_id, start = secrets.token_hex(16), time.time_ns() - int(ago * 1e9)

    def span(id, parent, attributes):
        values = {key: {"intValue" if isinstance(v, int) else "stringValue": v} for key, v in attributes.items() if v}
        return {
            "traceId": trace_id,
            "spanId": id * 16,
            "parentSpanId": parent * 16,
            "name": attributes["gen_ai.operation.name"],
            "startTimeUnixNano": start,
            "endTimeUnixNano": start + ms * 10**6,
            "status": {"code": 2, "message": "The desk is down"} if failed else {},
            "attributes": [{"key": key, "value": value} for key, value in values.items()],
        }

    def messages(role, text):
        return answer is not None and json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    root = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "pilothouse.source": source}
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.input.messages": messages("user", "Renew Middlemarch."),
        "gen_ai.output.messages": messages("assistant", answer),
    }
    return [span("a", "", root), span("b", "a", call)]


def send(http, *traces):
    """Returns the first trace's id."""
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "library"}}]}
    body = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [s for each in traces for s in each]}]}]}
    http.post("/v1/traces", json=body).raise_for_status()
    return traces[0][0]["traceId"]


def observed(http, name="Desk"):
    return wait_for(lambda: next((a for a in http.get("/api/agents").json()["agents"] if a["name"] == name), None))


def grading(prompt):
    """Marks down any answer that says "Go away"."""
    rude = "Go away" in json.dumps(prompt.body)
    return Reply(json.dumps({"reason": "It is rude." if rude else "It is kind.", "score": 0.2 if rude else 0.9}))
