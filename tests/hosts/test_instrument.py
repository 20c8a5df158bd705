"""What `pilothouse.instrument` puts on the wire."""

import json
import re
import socket
import time

import pytest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import Link, StatusCode

import pilothouse
from tests.support.local_server import Answer
from tests.support.otlp_receiver import attributes
from tests.support.processes import wait_for


def test_spans_arrive_with_the_key_and_the_labels(instrument, tracer, receiver):
    sending = instrument(api_key="ph_made_up\n", service="shop", environment="staging", release="2.1")
    tracer.start_span("checkout", attributes={"cart.items": 3}).end()

    assert sending.flush()
    [(path, headers)] = receiver.calls
    assert (path, headers["Authorization"]) == ("/v1/traces", "Bearer ph_made_up")
    assert attributes(receiver.spans[0]) == {"cart.items": 3}
    labels = {"service.name": "shop", "deployment.environment.name": "staging", "service.version": "2.1"}
    assert labels.items() <= attributes(receiver.resource_spans[0].resource).items()


def test_spans_leave_without_a_flush(instrument, tracer, receiver):
    instrument()
    tracer.start_span("checkout").end()
    wait_for(lambda: receiver.names == ["checkout"])


@pytest.mark.parametrize("path", ["/ops", "/ops/", "/ops/v1/traces"])
def test_the_address_may_have_a_prefix_and_may_name_the_route(path, provider, tracer, receiver):
    sending = pilothouse.instrument(receiver.url + path, tracer_provider=provider)
    tracer.start_span("checkout").end()
    sending.flush()
    assert receiver.calls[0][0] == "/ops/v1/traces"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url": "localhost:4318"}, "url"),
        ({"sample_rate": 10}, "sample_rate"),
        ({"api_key": "ph_a\nb"}, "api_key"),
        ({"capture_bodies": "false"}, "capture_bodies"),
        ({"redact": "("}, "unterminated"),
    ],
)
def test_a_wrong_option_is_refused_at_the_call(options, cause, provider, receiver):
    with pytest.raises((ValueError, TypeError, re.error), match=cause):
        pilothouse.instrument(**{"url": receiver.url, **options}, tracer_provider=provider)


def test_the_hosts_own_exporter_sees_its_spans_unchanged(receiver):
    provider, theirs = TracerProvider(resource=Resource({"service.name": "theirs"})), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(theirs))
    sending = pilothouse.instrument(receiver.url, service="ours", tracer_provider=provider)
    provider.get_tracer("test").start_span("login", attributes={"password": "x", "input.value": "hello"}).end()
    sending.shutdown()

    [span] = theirs.get_finished_spans()
    assert dict(span.attributes) == {"password": "x", "input.value": "hello"}
    assert span.resource.attributes["service.name"] == "theirs"
    assert attributes(receiver.spans[0]) == {"password": "[REDACTED]"}


def test_a_second_call_replaces_the_first(instrument, tracer, receiver):
    first, second = instrument(release="1"), instrument(release="2")
    tracer.start_span("once").end()

    assert first.flush()
    assert second.flush()
    assert receiver.names == ["once"]
    assert attributes(receiver.resource_spans[0].resource)["service.version"] == "2"


@pytest.mark.parametrize(("rate", "fewest", "most"), [(0, 0, 0), (0.25, 50, 150), (1, 400, 400)])
def test_sampling_keeps_or_drops_whole_traces(rate, fewest, most, instrument, tracer, receiver):
    sending = instrument(sample_rate=rate)
    for _ in range(400):
        with tracer.start_as_current_span("run"):
            tracer.start_span("call").end()
    sending.flush()

    runs, calls = ({span.trace_id for span in receiver.spans if span.name == name} for name in ("run", "call"))
    assert runs == calls
    assert fewest <= len(runs) <= most


def test_a_burst_loses_nothing(instrument, tracer, receiver):
    sending = instrument()
    for _ in range(6000):
        tracer.start_span("step").end()
    assert sending.flush(60)
    assert len({span.span_id for span in receiver.spans}) == len(receiver.spans) == 6000


def test_secret_keys_are_masked_wherever_attributes_are(receiver):
    secrets = {
        "db.password": "hunter2",
        "app.Secret.value": "hunter2",
        "auth.token": 123456,
        "signing.key": ["hunter2"],
        "credential": "hunter2",
        "openai_client.api_key": "hunter2",
        "http.request.header.authorization": ["Bearer hunter2"],
    }
    provider = TracerProvider(resource=Resource(secrets))
    sending = pilothouse.instrument(receiver.url, capture_bodies=True, tracer_provider=provider)
    tracer = provider.get_tracer("test")
    link = Link(tracer.start_span("earlier").get_span_context(), secrets)
    with tracer.start_as_current_span("login", attributes=secrets, links=[link]) as span:
        span.add_event("attempt", secrets)
    sending.shutdown()

    [sent] = receiver.spans
    for holder in (sent, sent.events[0], sent.links[0], receiver.resource_spans[0].resource):
        assert attributes(holder) == dict.fromkeys(secrets, "[REDACTED]")


def test_token_counts_are_never_masked(sent_attributes):
    counts = {
        "gen_ai.usage.input_tokens": 1301,
        "llm.token_count.prompt": 1301,
        "llm.token.count": 1301,
        "usage.token.total": "1301",
        "gen_ai.request.max_tokens": 4096,
        "langfuse.observation.usage_details": '{"input": 1301}',
        "keyboard.layout": "qwerty",
    }
    assert sent_attributes(counts, capture_bodies=True, redact=r"\d{4}") == counts


def test_a_url_loses_its_password_and_the_bare_word_is_left_alone(sent_attributes):
    given = {"note": "auth failed at postgres://app:auth@db:5432/shop, see https://wiki:8443/?to=a@b"}
    assert sent_attributes(given) == {
        "note": "auth failed at postgres://app:[REDACTED]@db:5432/shop, see https://wiki:8443/?to=a@b"
    }


def test_own_rules_reach_into_json_and_leave_it_valid(sent_attributes):
    said = {"text": "Card:\n4111111111111111 for Zürich", "card": 4111111111111111, "IBAN": "DE02", "pin": "77"}
    sent = sent_attributes(
        {"input.value": json.dumps(said), "customer.iban": "DE02"},
        capture_bodies=True,
        redact=[r"\b\d{16}\b", lambda text: text.replace("Zürich", "a city"), r'(?<="pin": ")\d+'],
        redact_keys=["iban"],
    )
    masked = dict.fromkeys(("card", "IBAN", "pin"), "[REDACTED]")
    assert json.loads(sent["input.value"]) == {"text": "Card:\n[REDACTED] for a city", **masked}
    assert sent["customer.iban"] == "[REDACTED]"


def test_own_rules_cover_names_and_errors(instrument, tracer, receiver):
    sending = instrument(redact=re.compile(r"ACCT-\d+"))
    with pytest.raises(LookupError), tracer.start_as_current_span("load ACCT-991"):
        raise LookupError("no ACCT-991")
    sending.flush()

    assert receiver.names == ["load [REDACTED]"]
    assert b"ACCT-991" not in b"".join(receiver.bodies)


def test_a_rule_that_fails_masks_the_value(sent_attributes, caplog):
    def broken(text):
        if "private" in text:
            raise ValueError(text)
        return text

    assert sent_attributes({"note": "private", "kind": "plain"}, redact=broken) == {
        "note": "[REDACTED]",
        "kind": "plain",
    }
    assert "ValueError" in caplog.text
    assert "private" not in caplog.text


def test_lone_surrogates_and_huge_integers_are_sent(instrument, tracer, receiver):
    sending = instrument(capture_bodies=True)
    with tracer.start_as_current_span("chat \ud83d", attributes={"output.value": "ok \ud83d", "big": 2**70}) as span:
        span.set_status(StatusCode.ERROR, "cut at \udc00")

    assert sending.flush()
    [sent] = receiver.spans
    assert (sent.name, sent.status.message) == ("chat \ufffd", "cut at \ufffd")
    assert attributes(sent) == {"output.value": "ok \ufffd", "big": str(2**70)}


def test_a_large_batch_is_split_before_it_is_sent(instrument, tracer, receiver):
    sending = instrument()
    for span in [tracer.start_span("large", attributes={"page": "x" * 2**20}) for _ in range(12)]:
        span.end()

    assert sending.flush(60)
    assert len(receiver.spans) == 12
    assert max(map(len, receiver.bodies)) <= 4 * 2**20


def test_a_413_costs_only_the_value_that_cannot_fit(instrument, tracer, receiver, caplog):
    receiver.limit = 100_000
    sending = instrument()
    for number in range(40):
        size = 500_000 if number == 17 else 10_000
        tracer.start_span(f"{number:02}", attributes={"page": "x" * size, "gen_ai.usage.input_tokens": 9}).end()

    assert sending.flush(60)
    assert receiver.names == [f"{number:02}" for number in range(40)]
    sent = {span.name: attributes(span) for span in receiver.spans}
    assert sent.pop("17") == {"page": "[500,004 bytes left out: too large to send]", "gen_ai.usage.input_tokens": 9}
    assert {len(kept["page"]) for kept in sent.values()} == {10_000}
    assert "left out page" in caplog.text


def test_a_busy_console_is_tried_again_after_the_wait_it_names(instrument, tracer, receiver):
    receiver.refusals = [Answer(503, headers={"Retry-After": "1"})]
    sending, began = instrument(), time.monotonic()
    tracer.start_span("patient").end()

    assert sending.flush(30)
    assert receiver.names == ["patient"]
    assert time.monotonic() - began >= 1


@pytest.mark.parametrize(
    ("refusal", "logged"),
    [
        (Answer(401, b"The key is not valid."), "401: The key is not valid."),
        (Answer(302, headers={"Location": "/sign-in"}), "302"),
        (Answer(200, b"<!doctype html>"), "did not answer in OTLP"),
    ],
)
def test_a_refusal_is_logged_and_later_spans_still_go(refusal, logged, instrument, tracer, receiver, caplog):
    receiver.refusals = [refusal]
    sending = instrument(api_key="ph_made_up")
    tracer.start_span("refused").end()
    assert not sending.flush()
    tracer.start_span("taken").end()

    assert sending.flush()
    assert receiver.names == ["taken"]
    assert logged in caplog.text
    assert "ph_made_up" not in caplog.text


def test_a_console_that_is_down_is_logged(provider, tracer, caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        sending = pilothouse.instrument(f"http://127.0.0.1:{not_listening.getsockname()[1]}", tracer_provider=provider)
        tracer.start_span("lost").end()
        assert not sending.flush()
    assert "out of reach" in caplog.text
