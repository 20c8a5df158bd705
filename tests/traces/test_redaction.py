"""A tenant's redaction rules, on every way in."""

import base64
import json
import random
import string

import pytest

from pilothouse import LocalOnly
from tests.support.agents import connect, new_agent, run, trace_of
from tests.support.sample_trace import sample_trace
from tests.support.spans import Trace, listed, read, request_json, said, send, simple, stored

RULES = "/api/data/redaction"
MAIL, MASKED_MAIL = "ada.lovelace@example.com", "[REDACTED:email]"
IMAGE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(9000)).decode()


def save(api, **rules):
    api.put(RULES, json=rules).raise_for_status()


def tried(api, text, **rules):
    return api.post(f"{RULES}/try", json={"text": text, "rules": rules}).raise_for_status().json()["text"]


def test_each_kind_takes_its_own_and_leaves_what_only_looks_like_it(api):
    offered = api.get(RULES).json()["available_kinds"]
    kinds = [kind["name"] for kind in offered]
    for kind in offered:
        assert tried(api, f"({kind['example']}).", kinds=kinds) == f"([REDACTED:{kind['name']}])."
    for text, expected in {
        "请联系zoë@exämple.org谢谢": f"请联系{MASKED_MAIL}谢谢",
        "4111 1111 1111 1111 123 or 378282246310005": "[REDACTED:card] 123 or [REDACTED:card]",
        "DE89 3704 0044 0532 0130 00 EUR": "[REDACTED:iban] EUR",
        "(415) 555-0132, 2001:db8::7334": "[REDACTED:phone], [REDACTED:ip_address]",
        r'{"to": "x\nada@example.com\n4111111111111111': rf'{{"to": "x\n{MASKED_MAIL}\n[REDACTED:card]',
        "auth at postgres://app:hunter2@db.example.com": "auth at postgres://app:[REDACTED]@db.example.com",
    }.items():
        assert tried(api, text, kinds=kinds) == expected
    plain = (
        "auth 4111111111111112 1767225600000 0.4111111111111111 2027-01-04T18:04:16+00:00 1.2.3.4.5 std::add pkg@1.2"
    )
    assert tried(api, plain, kinds=kinds) == plain


def test_rules_hold_on_every_way_in_and_for_one_tenant(any_api, new_tenant, model):
    api, other = any_api, new_tenant(any_api.database)
    save(api, kinds=["email"], patterns=[r"^PAT-\d+"], attributes=["Date-of-birth"])
    asked, masked = f"Hi,\n{MAIL}\nPAT-7", f"Hi,\n{MASKED_MAIL}\n[REDACTED]"
    protobuf, as_json, logged = simple(asked, error=f"No {MAIL}"), simple(asked), Trace()
    protobuf.tool(arguments=json.dumps({"who": {"date_of_birth": "1815-12-10", MAIL: 1}}))
    send(api, protobuf, span := logged.chat(), resource={"owner": MAIL, "app.date_of_birth": "1815-12-10"})
    api.post("/v1/traces", json=request_json(as_json.spans))
    record = {"traceId": logged.id, "spanId": span["spanId"], "timeUnixNano": span["startTimeUnixNano"]}
    record |= {"eventName": "gen_ai.user.message", "body": {"stringValue": asked}}
    api.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})
    messages = {"prompt.input.messages": json.dumps([{"role": "user", "content": asked}])}
    api.post("/api/traces", json=sample_trace("native-1", **messages))
    api.post(f"/api/traces/{as_json.id}/scores", json={"name": "note", "comment": MAIL})
    connect(api, model)
    own = trace_of(api, run(api, new_agent(api), asked))

    for trace in (read(api, protobuf), read(api, as_json), read(api, logged), read(api, "native-1"), own):
        assert ("user", masked) in said(trace)
    assert read(api, protobuf)["tool_calls"][0]["arguments"] == {"who": {"date_of_birth": "[REDACTED]", MASKED_MAIL: 1}}
    everything = api.get("/api/traces/export").text
    assert [word for word in ("lovelace", "1815-12", "PAT-7") if word in everything] == listed(api, q="lovelace") == []
    assert said(stored(other, simple(asked)))[0] == ("user", asked)
    save(api)
    assert said(stored(api, simple(asked)))[0] == ("user", asked)


def test_a_masked_id_still_groups_its_traces_and_lets_them_be_deleted(api):
    save(api, kinds=["email"], attributes=["session.id"])
    ids = [{"user.id": MAIL, "session.id": "a"}, {"metadata": json.dumps({"user_id": MAIL})}, {"user.id": "b@c.org"}]
    first, second, third = (stored(api, simple(attributes=each)) for each in ids)
    assert first["user"] == second["user"] != third["user"]
    assert (first["user"][:9], first["conversation"][:9]) == ("redacted-", "redacted-")
    assert api.post("/api/data/erasures/preview", json={"user": MAIL}).json()["counts"]["traces"] == 2


def test_a_pattern_leaves_files_whole_and_a_named_attribute_keeps_none(api):
    save(api, patterns=[r"\d\d"], attributes=["passport"])
    scan = stored(api, simple(attributes={"passport": IMAGE}))
    assert list(api.platform.blobs.under(api.tenant_id)) == []
    assert scan["spans"][0]["attributes"]["passport"] == "[REDACTED]"
    photo = stored(api, simple(attributes={"photo": IMAGE}))
    assert IMAGE in api.get("/api/traces/export", params={"trace_id": photo["trace_id"]}).text


def test_a_pattern_that_cannot_be_used_is_refused_with_its_place(api):
    save(api, patterns=["kept"])
    for pattern in ["(", "(?<=a)b", r"(a)\1", "a*", r"\Aa", r"\pL{900}"]:
        reply = api.put(RULES, json={"patterns": ["fine", pattern]})
        assert (reply.status_code, reply.json()["error"][:10]) == (422, "Pattern 2 "), pattern
    for rules in ({"kinds": ["shoe"]}, {"attributes": [" "]}, {"attributes": ["user.*"]}, {"pattern": ["a"]}):
        assert api.put(RULES, json=rules).status_code == 422
    assert api.get(RULES).json()["rules"]["patterns"] == ["kept"]


def test_a_text_is_masked_the_same_alone_and_among_others(api):
    rng, rules = random.Random(3), {"kinds": ["email"], "patterns": [r"^a\s*", r"[^b@]*1$", r"\n\n"]}
    texts = ["".join(rng.choices([*"ab1 \né", "x@y.zz"], k=rng.randrange(8))) for _ in range(25)]
    assert json.loads(tried(api, json.dumps(texts), **rules)) == [tried(api, text, **rules) for text in texts]


@pytest.mark.slow
def test_no_pattern_hangs_ingest(api):
    save(api, patterns=["(a+)+$", "(x|xx)*y", r"\w*z|q"])
    trace = stored(api, simple(attributes={f"n{at}": letter * 1_000_000 + "!" for at, letter in enumerate("axq")}))
    attributes = trace["spans"][0]["attributes"]
    assert (len(attributes["n0"]), len(attributes["n1"])) == (1_000_001, 1_000_001)
    assert set(attributes["n2"]) <= set("[REDACTED]")


@pytest.mark.slow
def test_in_process_spans_never_reach_the_disk_unmasked(hosted):
    from opentelemetry.sdk.trace import TracerProvider

    http, name = hosted(auth=LocalOnly()), "".join(random.Random(4).choices(string.ascii_lowercase, k=16))
    save(http, kinds=["email"])
    instrumentation = http.console.instrument(tracer_provider=(provider := TracerProvider()))
    provider.get_tracer("app").start_span(f"mail {name}@example.com").end()
    instrumentation.shutdown()
    assert [row["name"] for row in http.get("/api/traces").json()["traces"]] == [f"mail {MASKED_MAIL}"]
    files = [file for file in http.console.platform.settings.data_dir.rglob("*") if file.is_file()]
    assert not any(name.encode() in file.read_bytes() for file in files)
