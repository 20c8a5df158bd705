import os

import pytest
from opentelemetry.sdk.trace import TracerProvider

import pilothouse
from tests.hosts.host_app import EXAMPLES, INGEST_KEY, PASSWORD, HostApp
from tests.support.model_server import ModelServer
from tests.support.otlp_receiver import OtlpReceiver, attributes
from tests.support.processes import clean_environment


@pytest.fixture
def bare_environment(tmp_path):
    return clean_environment(tmp_path / "home", {"PYDANTIC_AI_NO_VERSION_CHECK": 1})


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def host(tmp_path, bare_environment, model):
    """Ready to run one of the examples against the mock model."""
    secrets = {"SECRET_KEY": "made-up-session-secret", "STAFF_PASSWORD": PASSWORD, "INGEST_KEY": INGEST_KEY}
    paths = os.pathsep.join([str(EXAMPLES), bare_environment["PYTHONPATH"]])
    places = {"PYTHONPATH": paths, "AGENT_MODEL": "openai:gpt-5-mini", **model.environment}
    app = HostApp(tmp_path, bare_environment | secrets | places)
    yield app
    app.stop()


@pytest.fixture
def receiver():
    with OtlpReceiver() as server:
        yield server


@pytest.fixture
def provider(receiver):
    provider = TracerProvider(shutdown_on_exit=False)
    yield provider
    provider.shutdown()


@pytest.fixture
def tracer(provider):
    return provider.get_tracer("test")


@pytest.fixture
def instrument(provider, receiver):
    return lambda **options: pilothouse.instrument(receiver.url, tracer_provider=provider, **options)


@pytest.fixture
def sent_attributes(instrument, tracer, receiver):
    def send(given, **options):
        sending = instrument(**options)
        tracer.start_span("span", attributes=given).end()
        assert sending.flush()
        return attributes(receiver.spans[0])

    return send
