"""Whatever a span holds, it is stored and read back whole."""

import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pilothouse.telemetry.vocabulary import KEYS
from tests.support.spans import Trace, listed, page, read, request_json

WORDS = """role content parts type text tool_calls function name arguments id message messages user assistant tool
    system tool_call tool_call_response image_url url blob reasoning output input kwargs args data choices value result
    message_content contents toolUse toolResult source prompt_tokens total usage chat LLM execute_tool invoke_agent"""
words = st.sampled_from(WORDS.split())
scalars = st.one_of(words, st.integers(-(2**63), 2**63 - 1), st.booleans(), st.text("a{['\"\\ é", max_size=5))
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4), max_leaves=12
)
flat_keys = st.lists(words | st.just("0"), max_size=4).map(lambda path: "llm.output_messages.0." + ".".join(path))
content_keys = st.sampled_from(["gen_ai.input.messages", "gen_ai.output.messages", "input.value", "output.value"])
keys = st.sampled_from(sorted(KEYS)) | content_keys | flat_keys
attributes = st.dictionaries(keys, values | values.map(json.dumps) | values.map(repr), max_size=8)
operations = st.sampled_from(["chat", "chat", "execute_tool", "invoke_agent", "other"])
events = st.lists(
    st.tuples(st.sampled_from(["gen_ai.choice", "gen_ai.tool.message", "exception"]), attributes), max_size=2
)
seeded = settings(max_examples=150, suppress_health_check=list(HealthCheck))


@seeded
@given(st.lists(st.tuples(operations, attributes, events, st.sampled_from([None, "x"])), min_size=1, max_size=4))
def test_any_attributes_are_kept_as_sent(api, spans):
    trace, sent = Trace(), {}
    for at, (operation, fields, span_events, error) in enumerate(spans):
        fields = fields | {"gen_ai.operation.name": operation}
        parent = trace.spans[0] if trace.spans else None
        sent[trace.span("any", fields, parent, at, error=error, events=span_events)["spanId"]] = fields
    assert api.post("/v1/traces", json=request_json(trace.spans)).json() == {}
    assert {span["span_id"]: span["attributes"] for span in read(api, trace)["spans"]} == sent


SPAN_FIELDS = (
    "traceId spanId parentSpanId name kind startTimeUnixNano endTimeUnixNano status attributes events links flags"
)
NATIVE_FIELDS = "span_id parent_span_id name type start_time end_time duration_ms status attributes tokens events"
odd_values = values | st.sampled_from([None, 1e300, 10**30, -1, "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+23:00"])


@seeded
@given(st.sampled_from(SPAN_FIELDS.split()), st.sampled_from(NATIVE_FIELDS.split()), odd_values)
def test_a_field_of_any_type_costs_at_most_its_span(api, field, native_field, value):
    trace, other = Trace(), Trace()
    trace.chat()[field] = value
    trace.chat()
    assert api.post("/v1/traces", json=request_json(trace.spans)).status_code == 200
    native = {"trace_id": other.id, "timestamp": "2027-01-01", "spans": [{"span_id": "a"}, {native_field: value}]}
    assert api.post("/api/traces", json={"traces": [native]}).status_code == 202
    assert read(api, trace)["spans"]
    assert read(api, other)["spans"]


@seeded
@given(st.text(st.characters(codec="utf-8") | st.sampled_from('"*:() -'), max_size=12))
def test_any_text_is_a_query_that_finds_itself_on_both_databases(any_api, text):
    trace = Trace()
    trace.chat(f"start {text} end")
    any_api.post("/v1/traces", json=request_json(trace.spans))
    assert "traces" in page(any_api, q=text)
    if "\\" not in text:
        assert listed(any_api, q=f"start {text}", trace_id=trace.id) == [trace.id]
