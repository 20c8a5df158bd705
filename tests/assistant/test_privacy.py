"""A conversation leaves nothing behind."""

import logging

import pytest
from openinference.instrumentation.openai import OpenAIInstrumentor as OpenInference
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from tests.assistant.asking import PATH, ask, question, sent
from tests.support.agents import connect, new_agent, run
from tests.support.model_server import Reply, in_turn

PRIVATE = "a-private-remark"


@pytest.fixture
def http(hosted):
    return hosted(auth=lambda request: "someone", assistant_enabled=True)


@pytest.mark.parametrize("instrumentor", [OpenAIInstrumentor, OpenInference])
def test_a_host_that_traces_the_sdk_sees_nothing(http, model, instrumentor):
    spans, provider = InMemorySpanExporter(), TracerProvider(sampler=ALWAYS_ON)
    provider.add_span_processor(SimpleSpanProcessor(spans))
    instrumentor().instrument(tracer_provider=provider, skip_dep_check=True)
    try:
        ask(http, model, ("evaluations_list", {}))
        assert spans.get_finished_spans() == ()
        assert http.get("/api/traces").json()["traces"] == []
        run(http, new_agent(http))
        assert spans.get_finished_spans()
    finally:
        instrumentor().uninstrument()


@pytest.mark.slow
def test_nothing_is_logged_or_stored(http, model, caplog, monkeypatch):
    key = {"provider": "anthropic", "base_url": model.url, "credential": "sk-ant-made-up-for-tests"}
    http.post("/api/provider_keys", json=key).raise_for_status()
    caplog.set_level(logging.DEBUG)
    for provider in ("openai", "anthropic"):
        answer = ask(http, model, ("evaluations_list", {}), message=PRIVATE, said=PRIVATE, provider=provider)
        assert (answer["answer"], answer["steps"][0]["ok"]) == (PRIVATE, True)

    def fail(*_):
        raise ValueError(PRIVATE)

    monkeypatch.setattr("pilothouse.assistant.answering.ask_model", fail)
    reply = http.post(PATH, json=question(PRIVATE))
    assert reply.status_code == 500
    assert "failed with ValueError" in caplog.text
    assert PRIVATE not in caplog.text + reply.text
    files = [path for path in http.console.platform.settings.data_dir.rglob("*") if path.is_file()]
    assert files
    assert not [path for path in files if PRIVATE.encode() in path.read_bytes()]


def test_known_secrets_are_masked_both_ways(api, model):
    key = "sk-made-up-for-tests"
    assert key not in ask(api, model, message=f"Is {key} right?", said=f"{key} is.")["answer"]
    assert key not in sent(model)
    connect(api, model)
    model.script = in_turn(Reply(f"Incorrect API key provided: {key}", status=401))
    reply = api.post(PATH, json=question())
    assert (reply.status_code, reply.json()["code"]) == (502, "invalid_credentials")
    assert key not in reply.text
