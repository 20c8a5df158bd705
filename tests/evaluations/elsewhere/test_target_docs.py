"""The examples in docs/targets.md, run as they stand around an agent with stock instrumentation."""

import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.support.hosting import asgi_client
from tests.support.model_server import ANSWER
from tests.support.processes import REPOSITORY, wait_for

TEXT = (REPOSITORY / "docs/targets.md").read_text()
TOOLS = [{"type": "function", "function": {"name": "look_up_order"}}]


@pytest.fixture
def shop(hosted, model, monkeypatch):
    http = hosted(auth=lambda request: "someone")
    provider = TracerProvider(resource=Resource({"service.name": "shop"}))
    exporter = OTLPSpanExporter(f"{http.base_url}/v1/traces")
    provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=200))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    client = OpenAI(base_url=f"{model.url}/v1", api_key="made-up")

    def answer(messages, model):
        with provider.get_tracer("shop").start_as_current_span("answer"):
            asking = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
            result = {"role": "tool", "tool_call_id": asking.tool_calls[0].id, "content": "Friday"}
            messages = [*messages, asking.to_dict(), result]
            return client.chat.completions.create(model=model, messages=messages).choices[0].message.content

    monkeypatch.setitem(sys.modules, "shop", SimpleNamespace(answer=answer, console=http.console))
    answer([{"role": "user", "content": "Where is order 1042?"}], "gpt-5-mini")
    http.agent = wait_for(lambda: http.get("/api/agents").json()["agents"])[0]
    yield http
    OpenAIInstrumentor().uninstrument()
    provider.shutdown()
    client.close()


def example(name):
    names = {}
    exec(re.search(f"```python\n# {name}\n(.*?)```", TEXT, re.DOTALL)[1], names)
    return names


def test_the_examples_reach_the_agent_and_save_a_scenario(shop):
    with asgi_client(example("endpoint.py")["app"]) as endpoint:
        script = "\n".join(re.findall(r"```sh\n(.*?)```", TEXT, re.DOTALL))
        script = script.replace("http://127.0.0.1:4318", str(shop.base_url)).replace("curl ", "curl -w '\\n' ")
        script = script.replace("http://127.0.0.1:8000", str(endpoint.base_url)).replace(
            "python ", f"{sys.executable} "
        )
        done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, check=True)
    _, by_http, captured = map(json.loads, done.stdout.splitlines())
    assert captured["scenario"]["stubs"][0]["result"] == "Friday"
    example("mounted.py")
    by_function = shop.post(f"/api/agents/{shop.agent['id']}/target/test").json()
    for test in (by_http, by_function):
        assert (test["output"], test["tools_called"], test["traced"]) == (ANSWER, ["look_up_order"], True)
