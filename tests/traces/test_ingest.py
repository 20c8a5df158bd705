import gzip
import json
import os
import random
from base64 import b64encode, encodebytes, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.processes import wait_for
from tests.support.spans import (
    PROTOBUF,
    Trace,
    listed,
    metrics,
    read,
    request_bytes,
    request_json,
    said,
    send,
    simple,
    stored,
)

JSON = {"Content-Type": "application/json"}
GZIP = {"Content-Encoding": "gzip"}
LIMIT = 64 * 1024 * 1024


def as_json(trace):
    return json.dumps(request_json(trace.spans)).encode()


@pytest.mark.parametrize(
    ("path", "encode", "headers"),
    [
        ("/v1/traces", as_json, JSON),
        ("/v1/traces", as_json, {"Content-Type": "Application/JSON; charset=utf-8"}),
        ("/v1/traces", lambda trace: b"\xef\xbb\xbf" + as_json(trace) + b"\r\n\r\n", JSON),
        ("/v1/traces", lambda trace: iter([as_json(trace)[:99], as_json(trace)[99:]]), JSON),
        (
            "/v1/traces",
            lambda trace: gzip.compress(as_json(trace)[:99]) + gzip.compress(as_json(trace)[99:]),
            JSON | GZIP,
        ),
        ("/api/public/otel/v1/traces", lambda trace: gzip.compress(request_bytes(trace.spans)), PROTOBUF | GZIP),
    ],
)
def test_every_encoding_gives_the_same_trace(api, new_tenant, path, encode, headers):
    values = {"text": '{"a": "b"}', "empty": "", "zero": 0, "no": False, "half": 0.5, "list": [1, "a"], "map": {"k": 1}}
    trace, other = simple("Grüße 你好", attributes=values), new_tenant()
    reply = other.post(path, content=encode(trace), headers=headers, auth=("pk-any", other.key))
    assert reply.status_code == 200
    assert read(other, trace) == stored(api, trace)
    assert read(other, trace)["spans"][0]["attributes"].items() >= values.items()


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "cause"),
    [
        ("/v1/traces", b"\x0a\xff\x01cut", PROTOBUF, 400, "not a protobuf"),
        ("/v1/traces", b'{"resourceSpans": []}', PROTOBUF, 400, "looks like JSON"),
        ("/v1/traces", b'{"resourceSpans": [', JSON, 400, "not valid JSON"),
        ("/v1/traces", b"[" * 200_000, JSON, 400, "nested too deeply"),
        ("/v1/traces", b'{"resourceSpans": 4}', JSON, 400, "must be a list"),
        ("/v1/traces", b'{"traces": []}', JSON, 400, "/api/traces"),
        ("/v1/traces", b'{"resourceSpans": [{"instrumentationLibrarySpans": [{}]}]}', JSON, 400, "where 'scopeSpans'"),
        ("/v1/traces", b'{"resourceSpans": [{"scope_spans": [{}]}]}', JSON, 400, "has 'scope_spans'"),
        ("/v1/logs", b'{"resourceLogs": [{"scopeLogs": [{"logs": [{}]}]}]}', JSON, 400, "where 'logRecords'"),
        ("/v1/traces", b"plain", PROTOBUF | GZIP, 400, "gzip"),
        ("/v1/traces", gzip.compress(b"{}" * 99)[:-9], JSON | GZIP, 400, "cut off"),
        ("/v1/traces", b"{}", {"Content-Type": "text/plain"}, 415, "application/x-protobuf"),
        ("/v1/traces", b"{}", JSON | {"Content-Encoding": "br"}, 415, "gzip"),
        ("/v1/traces/v1/traces", b"{}", JSON, 404, "OTEL_EXPORTER_OTLP_ENDPOINT"),
        ("/api/traces", b"[]", JSON, 400, "JSON object"),
        ("/api/traces", b'{"resourceSpans": []}', JSON, 400, "/v1/traces"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_to_the_sender_and_on_the_console(api, path, body, headers, status, cause):
    reply = api.post(path, content=body, headers=headers)
    as_protobuf = reply.headers["content-type"] == PROTOBUF["Content-Type"]
    message = Status.FromString(reply.content).message if as_protobuf else reply.json()["error"]
    assert (reply.status_code, as_protobuf) == (status, headers["Content-Type"] == PROTOBUF["Content-Type"])
    assert cause in message
    shown = api.get("/api/ingest_status").json()
    assert (shown["has_traces"], shown["last_refusal"]["reason"], shown["last_refusal"]["path"]) == (
        False,
        message,
        path,
    )


def test_one_bad_span_costs_only_itself(any_api):
    good, bad = simple(), Trace()
    bad.span("no id")["spanId"] = "00" * 8
    bad.span("no time")["startTimeUnixNano"] = "0"
    reply = any_api.post("/v1/traces", content=request_bytes(bad.spans + good.spans), headers=PROTOBUF)
    left_out = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, left_out.rejected_spans) == (200, 2)
    assert "'no id': its span id" in left_out.error_message

    bad.span("odd")["attributes"] = [{"key": "n", "value": {"intValue": "many"}}]
    reply = any_api.post("/v1/traces", json=request_json([*bad.spans, 7, *simple().spans]))
    assert reply.json()["partialSuccess"]["rejectedSpans"] == "4"
    assert len(listed(any_api)) == 2


@pytest.mark.parametrize("unit", [10**3, 10**6, 10**9])
def test_times_in_the_wrong_unit_are_named(api, unit):
    trace = Trace()
    for keys in (["startTimeUnixNano", "endTimeUnixNano"], ["endTimeUnixNano"]):
        span = trace.span("early")
        span |= {key: str(int(span[key]) // unit) for key in keys}
    reply = api.post("/v1/traces", content=request_bytes(trace.spans), headers=PROTOBUF)
    left_out = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (left_out.rejected_spans, left_out.error_message.count("nanoseconds"), listed(api)) == (2, 2, [])


@pytest.mark.parametrize("encoding", ["declared", "chunked", "gzip"])
def test_a_body_past_the_limit_is_refused(api, encoding):
    body = bytes(LIMIT + 1)
    content = {"declared": body, "chunked": iter([body]), "gzip": gzip.compress(body, 1) * 30}[encoding]
    reply = api.post("/v1/traces", content=content, headers=PROTOBUF | (GZIP if encoding == "gzip" else {}))
    assert (reply.status_code, "64 MB" in Status.FromString(reply.content).message) == (413, True)


def test_empty_requests_and_metrics_are_accepted(api):
    assert api.post("/v1/traces", content=b"", headers=PROTOBUF).status_code == 200
    assert api.post("/v1/traces", json={}).json() == {}
    assert api.post("/v1/metrics", json={"resourceMetrics": [{}]}).json() == {}


def test_nul_and_lone_surrogates_get_visible_stand_ins(any_api):
    in_json, in_protobuf = simple("a\0b", "half \ud83d", agent="de\0sk"), simple("a\0b", agent="de\0sk")
    assert any_api.post("/v1/traces", content=as_json(in_json), headers=JSON).json() == {}
    in_protobuf.tool(result="half ###", error="x\0y")
    body = request_bytes(in_protobuf.spans).replace(b"###", b"\xed\xa0\xbd")
    assert any_api.post("/v1/traces", content=body, headers=PROTOBUF).content == b""
    assert said(read(any_api, in_json)) == [("user", "a␀b"), ("assistant", "half \ufffd")]
    assert read(any_api, in_protobuf)["tool_calls"][0]["result"].startswith("half \ufffd")
    assert len(listed(any_api, agent="de␀sk", q="half")) == 2
    assert "de␀sk" in any_api.get("/api/traces/export?format=jsonl").text
    assert "de␀sk" in any_api.get("/api/traces/export?format=otlp").text


def test_large_integers_keep_their_digits(api):
    trace = Trace()
    trace.tool(arguments='{"id": 107505301260286111, "huge": 123456789012345678901234567890}')
    assert stored(api, trace)["tool_calls"][0]["arguments"] == {
        "id": 107505301260286111,
        "huge": 123456789012345678901234567890,
    }


def test_images_are_stored_apart_and_come_back_whole(any_api, new_tenant):
    image = b"\x89PNG\r\n\x1a\n\0\0" + os.urandom(3_000_000)
    encoded = b64encode(image).decode()
    trace = Trace()
    part = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": encoded}
    trace.chat([{"role": "user", "parts": [part]}], "A cat")
    trace.tool("screenshot", "{}", json.dumps({"shot": f"data:image/png;base64,{encoded}"}), at=2)
    shown = stored(any_api, trace)
    assert len(json.dumps(shown)) < 10_000
    urls = [part["url"] for message in shown["messages"] for part in message["parts"] if part["type"] == "image"]
    assert len(urls) == 2
    reply = any_api.get(urls[0])
    assert (reply.content, reply.headers["content-type"]) == (image, "image/png")
    assert "sandbox" in reply.headers["content-security-policy"]
    assert new_tenant(any_api.database).get(urls[0]).status_code == 404
    assert any_api.get("/api/traces/export?format=otlp").text.count(encoded) == 2
    any_api.delete(f"/api/traces/{trace.id}")
    assert any_api.get(urls[0]).status_code == 404


SPELLINGS = {
    "escaped slashes": lambda data: json.dumps([b64encode(data).decode()]).replace("/", "\\/"),
    "escaped twice": lambda data: json.dumps([SPELLINGS["escaped slashes"](data)]).replace("/", "\\/"),
    "escaped signs": lambda data: f'["{b64encode(data).decode()}"]'.replace("+", "\\u002B").replace("=", "\\u003d"),
    "wrapped": lambda data: encodebytes(data).decode() + "Saved",
    "wrapped with CRLF": lambda data: encodebytes(data).decode().replace("\n", "\r\n") + "Saved",
    "wrapped in JSON": lambda data: json.dumps([encodebytes(data).decode() + "Saved"]).replace("/", "\\/"),
    "on its own line": lambda data: json.dumps([f"Here:\n{b64encode(data).decode()}\nSaved"]),
    "unpadded": lambda data: urlsafe_b64encode(data).decode().rstrip("="),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_is_stored_apart_however_its_base64_is_spelt(api, spelling):
    beginnings = [(b"\x89PNG", "image/png"), (b"\xff\xd8\xff", "image/jpeg")]
    beginnings += [(b"ID3", "audio/mpeg"), (b"\xff\xfb\x90", "audio/mpeg")]
    for extra, (beginning, media_type) in zip((0, 1, 2, 56), beginnings, strict=True):
        data = (beginning + random.Random(extra).randbytes(6000))[: 57 * 100 + extra]
        trace, text = Trace(), SPELLINGS[spelling](data)
        trace.chat(text)
        message = stored(api, trace)["messages"][0]
        assert (len(message["content"]) < 100, "Saved" in message["content"]) == (True, "Saved" in text)
        reply = api.get(message["parts"][-1]["url"])
        assert (reply.content, reply.headers["content-type"]) == (data, media_type)
        encode = urlsafe_b64encode if spelling == "unpadded" else b64encode
        assert encode(data).decode() in api.get("/api/traces/export", params={"trace_id": trace.id}).text


def test_base64_that_is_no_whole_file_stays_as_it_was_sent(api):
    noise = random.Random(1).randbytes(9000)
    texts = {"unknown": encodebytes(noise).decode(), "cut": b64encode(b"\x89PNG" + noise).decode()[:4001]}
    assert stored(api, simple(attributes=texts))["spans"][0]["attributes"].items() >= texts.items()


def test_secrets_are_masked_before_anything_is_stored(serve):
    secret = "sk-made-up-0f3a9c1b7e5d4a68"
    server = serve(env={"OPENAI_API_KEY": secret})
    trace = simple(f"My key is {secret}", error=f"Bad key {secret}", attributes={"db": "postgres://app:hunter22@db/x"})
    with server.client() as api:
        shown = json.dumps(stored(api, trace, resource={"token": secret}))
        assert "My key is [REDACTED]" in shown
        assert secret not in shown
        assert "hunter22" not in shown
        assert listed(api, q="0f3a9c1b7e5d4a68") == []


def test_many_writers_at_once_meet_no_lock(any_api):
    traces = [simple() for _ in range(60)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda span: send(any_api, span), [span for trace in traces for span in trace.spans * 2]))
    assert [metrics(any_api)["totals"][key] for key in ("requests", "tokens")] == [60, 60 * 110]


def test_past_what_it_can_hold_ingest_asks_for_a_retry_and_pages_keep_answering(serve):
    server = serve()
    with server.client() as api, server.client() as other, ThreadPoolExecutor(1) as pool:
        refusals = []

        def slow_body():
            yield bytes(LIMIT - 10)
            reply = wait_for(lambda: (r := other.post("/v1/metrics", content=bytes(LIMIT - 10))).is_error and r)
            refusals.append((reply.status_code, reply.headers["retry-after"], other.get("/api/traces").status_code))

        assert pool.submit(api.post, "/v1/metrics", content=slow_body()).result().status_code == 200
        assert refusals == [(503, "1", 200)]
        assert stored(api, simple())["status"] == "ok"


def test_ingest_is_announced_and_registers_its_agents(api):
    last = api.get("/api/events/poll").json()["last"]
    trace, nameless = Trace(), Trace()
    root = trace.agent("loans")
    offered = {"gen_ai.tool.definitions": '[{"name": "renew"}]', "gen_ai.system_instructions": "Be brief"}
    trace.chat("Hello", "Hi", attributes=offered, parent=root)
    nameless.chat()
    send(api, trace, nameless)
    events = wait_for(lambda: api.get("/api/events/poll", params={"after": last}).json()["events"])
    assert [event["type"] for event in events] == ["traces"]
    agents = {agent["name"]: agent for agent in api.get("/api/agents").json()["agents"]}
    assert (agents.keys(), agents["loans"]["model"], agents["loans"]["tools"]) == (
        {"loans", "shop"},
        "gpt-4o",
        ["renew"],
    )


@pytest.mark.slow
def test_every_acknowledged_span_outlives_kill_9(serve, database_url):
    rounds = 6
    server = serve(env={"PILOTHOUSE_DATABASE_URL": database_url or "", "PILOTHOUSE_SECRET_KEY": "made-up" * 5})
    key = server.run("keys", "create", "--name", "tests").stdout.split()[0]
    acknowledged = []

    def load():
        with server.client(key) as api:
            for _ in range(5000):
                traces = [simple("Durable question") for _ in range(10)]
                try:
                    send(api, *traces)
                except httpx.TransportError:
                    return
                acknowledged.extend(trace.id for trace in traces)

    for round_ in range(1, rounds + 1):
        with ThreadPoolExecutor(4) as pool:
            senders = [pool.submit(load) for _ in range(4)]
            wait_for(lambda round_=round_: len(acknowledged) > 400 * round_)
            server.kill()
        assert [sender.result() for sender in senders] == [None] * 4
        server.restart()
    with server.client(key) as api:
        found = [json.loads(line) for line in api.get("/api/traces/export?q=durable").iter_lines()]
        assert {trace["trace_id"] for trace in found if len(trace["spans"]) == 2} >= set(acknowledged)
        assert [metrics(api)["totals"][key] for key in ("requests", "tokens")] == [len(found), 110 * len(found)]
