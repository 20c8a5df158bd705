from opentelemetry.sdk.trace import TracerProvider

import pilothouse
from tests.support.processes import free_port


def test_inside_a_sandbox_instrument_sends_to_the_console_that_booted_it(api, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", api.server.url)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"Authorization=Bearer%20{api.key}")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "pilothouse.source=sandbox,pilothouse.sandbox_id=1a2b3c4d")
    provider = TracerProvider()
    pilothouse.instrument(f"http://127.0.0.1:{free_port()}", "made-up-production-key", tracer_provider=provider)
    provider.get_tracer("shop").start_span("visit", attributes={"gen_ai.agent.name": "Greeter"}).end()
    provider.shutdown()
    assert [trace["source"] for trace in api.get("/api/traces").json()["traces"]] == ["sandbox"]
