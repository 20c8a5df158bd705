import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.runs import stored
from tests.browser.screens import button, rows
from tests.support.model_server import ANSWER, ModelServer
from tests.support.processes import clean_environment

PYDANTIC_AI = "from pydantic_ai import Agent\nAgent('openai:gpt-4o-mini').run_sync('Where is my order?')"
TURN_ON = "import pydantic_ai\npydantic_ai.Agent.instrument_all()"
OPENAI = "import openai\nopenai.OpenAI().responses.create(model='gpt-4o-mini', input='Where is my order?')"
READS_VARIABLES = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider, export
provider = TracerProvider()
provider.add_span_processor(export.BatchSpanProcessor(OTLPSpanExporter()))
provider.get_tracer('mine').start_span('hello').end()
"""


def snippet(page, tab):
    page.get_by_role("tab", name=tab).click()
    return page.get_by_role("tabpanel", name=tab).locator("pre").last.text_content()


def run(command, home, extra=None):
    done = subprocess.run(command, env=clean_environment(home, extra), capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr


@pytest.fixture
def keyed(serve, visit):
    """The empty page of a console that takes traces only with a key, after its button has made one."""
    server = serve(env={"PILOTHOUSE_INGEST_API_KEY": "made-up-ingest-key-4410"})
    page = visit(server.url)
    button(page, "Create a key and fill it in").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("Bearer%20ph_")
    with server.client() as client:
        yield page, client


def test_the_empty_console_shows_a_refusal_and_then_turns_into_the_list(console, visit, tmp_path):
    page = visit(console.url)
    expect(page.get_by_role("tabpanel")).to_contain_text("OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf")
    refusal = console.post("/api/traces", content="{", headers={"Content-Type": "application/json"})
    expect(page.get_by_text(refusal.json()["error"])).to_be_visible()

    run(["sh", "-c", snippet(page, "curl")], tmp_path)
    expect(rows(page)).to_contain_text("Is anyone at the wheel?")

    page.get_by_role("link", name="Connect an app").click()
    assert console.url in snippet(page, "Node")


def test_a_refusal_shows_its_commands_as_code(keyed):
    page, client = keyed
    assert client.post("/v1/traces", json={}, headers={"Authorization": "Bearer made-up"}).status_code == 401
    expect(page.locator("code", has_text="--app module:console")).to_have_text("--app module:console")


def test_the_shell_snippets_work_with_a_key_that_can_only_send(keyed, tmp_path):
    page, client = keyed
    variables, curl = snippet(page, "Environment"), snippet(page, "curl")
    run(["sh", "-c", f'{variables}\n"$0" -c "$1"', sys.executable, READS_VARIABLES], tmp_path)
    run(["sh", "-c", curl], tmp_path)
    assert [trace["service"] for trace in stored(client)] == ["my-agent", "my-agent"]
    assert [key["scopes"] for key in client.get("/api/api_keys").json()["api_keys"]] == [["traces:write"]]


@pytest.mark.slow
def test_the_python_snippets_work(keyed, tmp_path):
    page, client = keyed
    programs = [
        f"{snippet(page, 'pydantic-ai')}\n{PYDANTIC_AI}",
        f"{snippet(page, 'OpenAI')}\n{OPENAI}",
        f"{snippet(page, 'pilothouse.instrument')}\n{TURN_ON}\n{PYDANTIC_AI}",
    ]
    with ModelServer() as model:
        for program in programs:
            run([sys.executable, "-c", program], tmp_path, model.environment)
    assert [(trace["service"], trace["output_preview"]) for trace in stored(client)] == [("my-agent", ANSWER)] * 3
