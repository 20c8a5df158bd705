"""Agent runs to look at, sent as OTLP JSON in the GenAI conventions."""

import json
import secrets
import time

NS_IN_MS = 1_000_000
LARGE_INTEGER = 107505301260286111


def says(role, content):
    parts = [{"type": "text", "content": content}] if isinstance(content, str) else content
    return {"role": role, "parts": parts}


def _attributes(values):
    def encode(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return [{"key": key, "value": encode(value)} for key, value in values.items() if value is not None]


class Run:
    """An agent's root span, which began `ago` seconds back or `at` a time. Add spans under it, then `send` it."""

    def __init__(self, agent="Support", *, ago=30, at=None, ms=2000, error=None, attributes=None, resource=None):
        self.trace_id = secrets.token_hex(16)
        self.path = f"/traces/{self.trace_id}"
        self.began_ns = int((at.timestamp() if at else time.time() - ago) * 1000) * NS_IN_MS
        self.resource = {"service.name": "shop", "deployment.environment.name": "production", **(resource or {})}
        self.spans = []
        self.root = None
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, **(attributes or {})}
        self.root = self.span(f"invoke_agent {agent}", own, start=0, ms=ms, error=error)

    def span(self, name, attributes=None, *, start=10, ms=100, error=None, parent=None, events=()):
        span_id = secrets.token_hex(8)
        began = self.began_ns + int(start * NS_IN_MS)
        self.spans.append(
            {
                "traceId": self.trace_id,
                "spanId": span_id,
                "parentSpanId": parent or self.root or "",
                "name": name,
                "startTimeUnixNano": str(began),
                "endTimeUnixNano": str(began + int(ms * NS_IN_MS)),
                "attributes": _attributes(attributes or {}),
                "status": {"code": 2, "message": error} if error else {},
                "events": [
                    {"name": event, "timeUnixNano": str(began), "attributes": _attributes(values)}
                    for event, values in events
                ],
            }
        )
        return span_id

    def chat(self, history=None, answer=None, *, model="gpt-4o-mini", tokens=(1000, 200), **placing):
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "openai",
            "gen_ai.request.model": model,
            "gen_ai.usage.input_tokens": tokens[0],
            "gen_ai.usage.output_tokens": tokens[1],
            "gen_ai.input.messages": history,
            "gen_ai.output.messages": answer and [says("assistant", answer)],
        }
        return self.span(f"chat {model}", attributes, **placing)

    def tool(self, name, arguments=None, result=None, *, call_id=None, **placing):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": call_id,
            "gen_ai.tool.call.arguments": arguments,
            "gen_ai.tool.call.result": result,
        }
        return self.span(f"execute_tool {name}", attributes, **placing)


def exchange(question, answer="It ships on Friday.", *, model="gpt-4o-mini", **options):
    run = Run(**options)
    run.chat([says("user", question)], answer, model=model)
    return run


def asks(call_id, name, arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def answers(call_id, result):
    return says("tool", [{"type": "tool_call_response", "id": call_id, "response": result}])


def order_run():
    run = Run(attributes={"user.id": "u-7"})
    question = [says("system", "Be brief."), says("user", "Where are my orders?")]
    calls = [asks("c1", "find_order", {"id": LARGE_INTEGER}), asks("c2", "find_order", {"id": 2})]
    thinking = [{"type": "reasoning", "content": "Look both up."}, *calls]
    run.chat(question, thinking, start=0, ms=500)
    run.tool("find_order", {"id": LARGE_INTEGER}, "In Leeds", call_id="c1", start=500, ms=500)
    run.tool("find_order", {"id": 2}, call_id="c2", start=510, error="No such order", events=[("retry", {"try": 2})])
    history = [*question, says("assistant", thinking), answers("c2", "No such order"), answers("c1", "In Leeds")]
    run.chat(history, "One is in **Leeds**.", start=1000, ms=1000)
    run.span("audit", {"account": LARGE_INTEGER}, start=1900)
    return run


def send(client, *runs):
    resource_spans = [
        {"resource": {"attributes": _attributes(run.resource)}, "scopeSpans": [{"spans": run.spans}]} for run in runs
    ]
    reply = client.post("/v1/traces", json={"resourceSpans": resource_spans})
    assert reply.status_code == 200, reply.text
    assert not reply.json().get("partialSuccess"), reply.text
    return runs[0]


def stored(client, **filters):
    return client.get("/api/traces", params={"per_page": 500, **filters}).json()["traces"]
