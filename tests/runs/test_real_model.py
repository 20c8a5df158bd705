"""A tool call on a real model. CONTRIBUTING.md says how to run it."""

import os

import pytest

from pilothouse import LocalOnly
from tests.support.agents import agent_named, answer, read_run, run, trace_of
from tests.support.processes import wait_for

pytestmark = pytest.mark.real_model


def test_a_real_model_calls_a_tool_that_waits_for_approval(hosted):
    http, refunded = hosted(auth=LocalOnly()), []
    http.timeout = 600
    http.post(
        "/api/provider_keys", json={"provider": "real", "base_url": os.environ["REAL_MODEL_URL"]}
    ).raise_for_status()

    @http.console.tool(approval=True)
    def refund_order(order_id: int):
        """Refund an order."""
        refunded.append(order_id)
        return {"refunded": True, "amount": "$42"}

    options = {
        "provider": "real",
        "model": os.environ["REAL_MODEL"],
        "model_config": {"temperature": 0, "max_tokens": 100},
    }
    http.console.add_agent("Support", instructions="You help with orders.", tools=[refund_order], **options)
    paused = run(http, agent_named(http, "Support"), "Please refund order 1042.")
    assert (paused["status"], refunded) == ("awaiting_input", []), paused["error"] or paused["output"]
    answer(http, paused["input_requests"][0])
    done = wait_for(lambda: (now := read_run(http, paused))["completed_at"] and now, 600)
    assert (done["status"], refunded) == ("complete", [1042])
    assert "42" in done["output"]
    assert trace_of(http, done)["tokens"]["output"] > 0
