"""One shared server behind a trusted proxy, with its log, its metrics and its gRPC port."""

import json
import logging
from types import SimpleNamespace

import grpc
import httpx
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families
from pydantic import TypeAdapter, ValidationError

from pilothouse import LocalOnly
from pilothouse.cli.logs import log_formatter
from tests.support.postgres import Postgres
from tests.support.processes import Server, client, free_port, wait_for
from tests.support.spans import read, request_bytes, send, simple
from tests.support.tenants import SECRET_KEY

EXPORT = "/opentelemetry.proto.collector.{}.v1.{}Service/Export"
KEY = "made-up-ingest-key-4471"
RATIONED = """
from pilothouse import Pilothouse
console = Pilothouse(auth=lambda request: request.headers.get("x-user"), quota_checker=lambda *_: not FULL.exists())
from pathlib import Path
FULL = Path("full")
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder, grpc_port, metrics_port = tmp_path_factory.mktemp("watched"), free_port(), free_port()
    (folder / "rationed.py").write_text(RATIONED)
    flags = ["--app", "rationed", "--grpc-port", grpc_port, "--metrics-port", metrics_port, "--log-level", "info"]
    env = {"LOG_FORMAT": "JSON", "TRUSTED_PROXIES": "127.0.0.1, 10.0.0.0/8", "INGEST_API_KEY": KEY}
    env |= {"PUBLIC_URL": "https://console.example"}
    server = Server(folder, *flags, env={f"PILOTHOUSE_{name}": value for name, value in env.items()}).launch()
    try:
        with server.wait_until_ready().client() as http:
            http.headers["x-user"] = "reader"
            yield SimpleNamespace(
                server=server, http=http, folder=folder, grpc=f"127.0.0.1:{grpc_port}", metrics_port=metrics_port
            )
    finally:
        server.kill()


def export(watched, body, key=KEY, signal=("trace", "Trace")):
    with grpc.insecure_channel(watched.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
        metadata = [("authorization", f"Bearer {key}")] if key else []
        return channel.unary_unary(EXPORT.format(*signal))(body, metadata=metadata, timeout=30)


def refusal(*arguments):
    with pytest.raises(grpc.RpcError) as raised:
        export(*arguments)
    return raised.value


def figures(watched):
    with client(f"http://127.0.0.1:{watched.metrics_port}") as http:
        families = text_string_to_metric_families(http.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def logged(watched):
    return [json.loads(line) for line in watched.server.output.splitlines() if line.startswith("{")]


def test_the_official_grpc_exporter_sends_traces(watched):
    options = {"insecure": True, "compression": grpc.Compression.Gzip, "headers": {"authorization": f"Bearer {KEY}"}}
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(watched.grpc, **options)))
    with provider.get_tracer("tests").start_span("invoke_agent desk") as span:
        span.set_attributes({"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "desk"})
    provider.shutdown()
    assert read(watched.http, f"{span.get_span_context().trace_id:032x}")["agent"] == "desk"
    assert export(watched, b"", signal=("logs", "Logs")) == export(watched, b"", signal=("metrics", "Metrics")) == b""


def test_grpc_refuses_as_http_does_and_says_when_to_send_again(watched):
    body = request_bytes(simple().spans)
    assert refusal(watched, body, None).code() == grpc.StatusCode.UNAUTHENTICATED
    assert refusal(watched, b"\xff\xff").code() == grpc.StatusCode.INVALID_ARGUMENT
    (watched.folder / "full").touch()
    full = refusal(watched, body)
    (watched.folder / "full").unlink()
    assert (full.code(), full.details()) == (grpc.StatusCode.UNAVAILABLE, "The quota for trace_ingest is used up.")
    assert RetryInfo.FromString(dict(full.trailing_metadata())["google.rpc.retryinfo-bin"]).retry_delay.seconds == 60


def test_metrics_count_requests_by_route_and_spans_by_outcome(watched):
    before, trace = figures(watched), simple()
    with watched.server.client(KEY) as sender:
        send(sender, trace)
    watched.http.get("/api/agents/no-such-agent")
    missing = ("pilothouse_http_requests_total", "GET", "/api/agents/{agent_id}", "404")
    after = wait_for(lambda: missing in (now := figures(watched)) and now)
    stored = ("pilothouse_spans_total", "stored")
    assert (after[stored] - before[stored], after[missing], after["pilothouse_database_up",]) == (2, 1, 1)
    assert "no-such-agent" not in str(after)


def test_the_log_has_each_request_with_its_real_address_and_none_of_its_content(watched):
    forwarded = {"X-Forwarded-For": "198.51.100.1, 203.0.113.9, 10.1.2.3"}
    reply = watched.http.get("/api/traces", params={"q": "private-words"}, headers=forwarded)
    assert reply.headers["strict-transport-security"] == "max-age=31536000"
    line = wait_for(lambda: [line for line in logged(watched) if line.get("address") == "203.0.113.9"])[0]
    assert line.items() >= {"level": "info", "route": "/api/traces", "status": 200, "actor": "reader"}.items()
    assert "private-words" not in watched.server.output
    assert KEY not in watched.server.output


@pytest.mark.parametrize("as_json", [False, True])
def test_a_logged_error_quotes_no_saved_secret_and_no_refused_value(api, as_json):
    vault, secret = api.platform.vault, 'made-up "quoted" sécret'
    with api.platform.database.write(api.tenant_id) as session:
        vault.put(session, "tests/one", secret)
    vault.scrubber(api.tenant_id)
    written = "what a user wrote"
    with pytest.raises(ValidationError) as raised:
        TypeAdapter(int).validate_python(written)
    message = f"It failed with {secret}\nDETAIL:  Key (email)=(someone) already exists."
    record = logging.LogRecord(
        "pilothouse", logging.ERROR, "", 0, message, None, (raised.type, raised.value, raised.tb)
    )
    line = log_formatter(vault, as_json).format(record)
    assert "It failed with [REDACTED]" in line
    assert "ValidationError" in line
    assert not [part for part in ("quoted", "someone", "what a user wrote") if part in line]


def test_the_database_library_says_nothing_in_the_consoles_log(new_console, caplog):
    caplog.set_level(logging.DEBUG, "pilothouse")
    console = new_console(auth=LocalOnly())
    console.platform.events.last("default")
    console.close()
    assert [record.name for record in caplog.records if "sqlalchemy" in record.pathname] == []


def test_a_mounted_console_joins_its_hosts_registry_and_sends_no_hsts(hosted):
    http, registry = hosted(auth=LocalOnly()), CollectorRegistry()
    registry.register(http.console.prometheus_collector)
    assert "strict-transport-security" not in http.get("/healthz?ready=true").raise_for_status().headers
    labels = {"method": "GET", "route": "/healthz", "status": "200"}
    assert wait_for(lambda: registry.get_sample_value("pilothouse_http_requests_total", labels)) == 1


@pytest.mark.slow
def test_a_server_that_is_told_to_stop_is_not_ready_and_answers_until_it_has_drained(serve):
    server = serve("--drain-seconds", 5)
    with server.client() as http:
        server.process.terminate()
        wait_for(lambda: http.get("/healthz?ready=true").status_code == 503)
        send(http, trace := simple())
        server.process.wait(60)
        with pytest.raises(httpx.TransportError):
            http.get("/healthz")
        server.launch().wait_until_ready()
        assert read(http, trace)["agent"] == "desk"


@pytest.mark.slow
def test_a_server_without_its_database_is_alive_and_not_ready(serve):
    postgres = Postgres()
    try:
        server = serve(env={"PILOTHOUSE_DATABASE_URL": postgres.new_database(), "PILOTHOUSE_SECRET_KEY": SECRET_KEY})
    finally:
        postgres.stop()
    with server.client() as http:
        assert wait_for(lambda: http.get("/healthz?ready=true").json().get("code")) == "database_down"
        assert http.get("/healthz").status_code == 200


@pytest.mark.slow
def test_a_flag_that_cannot_work_stops_the_start_with_its_reason(serve, watched):
    for flag, value in [
        ("--trusted-proxies", "proxy.example"),
        ("--grpc-port", watched.grpc.partition(":")[2]),
        ("--metrics-port", watched.metrics_port),
    ]:
        server = serve(flag, value, wait=False)
        assert server.process.wait(60) == 1
        assert flag in server.output.splitlines()[-1]
        assert "Traceback" not in server.output
