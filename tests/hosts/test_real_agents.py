"""Real agents with no code of ours in them, pointed at a console by OTEL_* variables alone."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ANSWER, Reply

AGENTS = Path(__file__).with_name("agents")
MODEL = "gpt-5-mini-2025-08-07"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
ALL_TOKENS = {"input": 2600, "cached_input": 2176, "output": 120, "reasoning": 64}
COST = (424 * 0.25 + 2176 * 0.025 + 120 * 2) / 1e6
CONVERSATION = [
    ("system", "Look orders up before you answer."),
    ("user", "Where is my order 1042?"),
    ("assistant", ""),
    ("tool", "shipped"),
    ("assistant", ANSWER),
]


@pytest.fixture
def run(api, model, bare_environment):
    """Runs an agent to its end, and reads its trace with no wait: what was exported is there."""

    def run_agent(script, *arguments, fails=False, **variables):
        exporter = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": api.server.url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{api.key}",
            "OTEL_SERVICE_NAME": "shop",
        }
        env = bare_environment | model.environment | exporter | variables
        done = subprocess.run([sys.executable, AGENTS / script, *arguments], env=env, capture_output=True, timeout=120)
        assert bool(done.returncode) == fails, done.stderr.decode()
        [row] = api.get("/api/traces").json()["traces"]
        return api.get(f"/api/traces/{row['trace_id']}").json()["trace"]

    return run_agent


def assert_whole_run(trace):
    assert (trace["status"], trace["service"], trace["model"], trace["llm_calls"]) == ("ok", "shop", MODEL, 2)
    turns = [
        (turn["role"], "shipped" if "shipped" in turn["content"] else turn["content"]) for turn in trace["messages"]
    ]
    assert turns == CONVERSATION
    [call] = trace["tool_calls"]
    assert (call["name"], call["arguments"], call["error"]) == ("lookup_order", {"order_id": "1042"}, None)
    assert "shipped" in str(call["result"])


@pytest.mark.parametrize(
    "arguments",
    [
        ("openai-responses:gpt-5-mini", "whole"),
        ("openai-chat:gpt-5-mini", "stream"),
        pytest.param(("openai-responses:gpt-5-mini", "stream"), marks=pytest.mark.slow),
    ],
)
def test_a_pydantic_ai_agent(arguments, run):
    trace = run("with_pydantic_ai.py", *arguments)
    assert_whole_run(trace)
    assert trace["agent"] == "support_desk"
    assert ALL_TOKENS.items() <= trace["tokens"].items()
    assert trace["cost"] == pytest.approx(COST)


@pytest.mark.slow
def test_a_pydantic_ai_agent_that_is_rate_limited(run, model):
    model.script = lambda prompt: Reply("Rate limit reached.", status=429)
    trace = run("with_pydantic_ai.py", "openai-chat:gpt-5-mini", "whole", fails=True)
    assert (trace["status"], trace["error_class"]) == ("error", "429 rate limit")


def test_the_openai_client_with_openinference(run):
    trace = run("with_openai.py", "openinference")
    assert_whole_run(trace)
    assert ALL_TOKENS.items() <= trace["tokens"].items()
    assert trace["cost"] == pytest.approx(COST)


def test_the_official_instrumentation_with_messages_as_log_events(run):
    trace = run("with_openai.py", "official", **{CAPTURE: "true"})
    assert_whole_run(trace)
    assert (trace["tokens"]["input"], trace["tokens"]["output"]) == (2600, 120)
    assert trace["cost"] == pytest.approx((2600 * 0.25 + 120 * 2) / 1e6)  # It reports no cached tokens.


@pytest.mark.slow
def test_the_hinted_switch_turns_messages_on(run, api):
    trace = run("with_openai.py", "official", **{CAPTURE: "false"})
    assert not any(turn["content"] for turn in trace["messages"])
    api.delete(f"/api/traces/{trace['trace_id']}").raise_for_status()

    switch = dict(setting.split("=") for setting in trace["capture_hint"]["switch"].split())
    assert_whole_run(run("with_openai.py", "official", **switch))
