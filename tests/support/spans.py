"""Builds OTLP spans for tests, and sends them."""

import json
import secrets
import time
from base64 import b64encode

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from pilothouse.metrics.schemas import MetricsReport
from pilothouse.traces.schemas import TracePage, TraceReply

PROTOBUF = {"Content-Type": "application/x-protobuf"}


def any_value(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [any_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": key_values(value)}}
    return {"stringValue": value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items() if value is not None]


def turn(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


class Trace:
    """Times are seconds after the trace began, which is `ago` seconds before now."""

    def __init__(self, ago=30, trace_id=None):
        self.id = trace_id or secrets.token_hex(16)
        self.began_ns = int((time.time() - ago) * 1e3) * 10**6
        self.spans = []

    def span(self, name, attributes=None, parent=None, at=0.0, took=1.0, error=None, events=()):
        span = {
            "traceId": self.id,
            "spanId": secrets.token_hex(8),
            "parentSpanId": parent["spanId"] if parent else "",
            "name": name,
            "startTimeUnixNano": str(self.began_ns + round(at * 1e9)),
            "endTimeUnixNano": str(self.began_ns + round((at + took) * 1e9)),
            "attributes": key_values(attributes or {}),
            "status": {} if error is None else {"code": 2, "message": error},
            "events": [{"name": event, "attributes": key_values(fields)} for event, fields in events],
        }
        self.spans.append(span)
        return span

    def agent(self, name="desk", attributes=None, **options):
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        return self.span(f"invoke_agent {name}", own | (attributes or {}), **options)

    def chat(self, asked=None, said=None, model="gpt-4o", tokens=(100, 10), attributes=None, **options):
        """`asked` and `said` are text, or lists of messages."""
        own = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
        for key, role, given in (("input", "user", asked), ("output", "assistant", said)):
            if given is not None:
                own[f"gen_ai.{key}.messages"] = json.dumps([turn(role, given)] if isinstance(given, str) else given)
        if tokens:
            own |= {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
        return self.span(f"chat {model}", own | (attributes or {}), **options)

    def tool(self, name="lookup", arguments=None, result=None, call_id=None, **options):
        own = {"operation.name": "execute_tool", "tool.name": name, "tool.call.id": call_id}
        own |= {"tool.call.arguments": arguments, "tool.call.result": result}
        return self.span(f"execute_tool {name}", {f"gen_ai.{key}": value for key, value in own.items()}, **options)


def simple(asked="Hello", said="Hi", agent="desk", ago=30, took=2.0, error=None, attributes=None, **chat):
    trace = Trace(ago)
    root = trace.agent(agent, attributes, took=took, error=error)
    trace.chat(asked, said, parent=root, took=took, **chat)
    return trace


def request_json(spans, resource=None, scope="tests"):
    resource = key_values({"service.name": "shop"} | (resource or {}))
    scoped = [{"scope": {"name": scope}, "spans": spans}]
    return {"resourceSpans": [{"resource": {"attributes": resource}, "scopeSpans": scoped}]}


def request_bytes(spans, resource=None, scope="tests"):
    ids = ("traceId", "spanId", "parentSpanId")
    encoded = [span | {key: b64encode(bytes.fromhex(span[key])).decode() for key in ids} for span in spans]
    return ParseDict(request_json(encoded, resource, scope), ExportTraceServiceRequest()).SerializeToString()


def send(api, *things, resource=None, scope="tests"):
    """Sends traces and single spans in one request."""
    spans = [span for thing in things for span in (thing.spans if isinstance(thing, Trace) else [thing])]
    reply = api.post("/v1/traces", content=request_bytes(spans, resource, scope), headers=PROTOBUF)
    assert (reply.status_code, reply.content) == (200, b"")


def checked(reply, schema):
    """The hot routes skip their own check against the schema, so every test makes it."""
    assert reply.status_code == 200, reply.text
    assert schema.model_validate(reply.json()).model_dump(mode="json", exclude_unset=True).keys() == reply.json().keys()
    return reply.json()


def read(api, trace, **params):
    return checked(api.get(f"/api/traces/{getattr(trace, 'id', trace)}", params=params), TraceReply)["trace"]


def stored(api, trace, **options):
    send(api, trace, **options)
    return read(api, trace)


def page(api, **params):
    return checked(api.get("/api/traces", params=params), TracePage)


def listed(api, **params):
    return [row["trace_id"] for row in page(api, **params)["traces"]]


def metrics(api, **params):
    return checked(api.get("/api/metrics", params=params), MetricsReport)


def said(trace):
    return [(message["role"], message["content"]) for message in trace["messages"]]
