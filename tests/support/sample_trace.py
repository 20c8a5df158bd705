"""The smallest request that makes a trace, for tests that are about something else."""

import secrets
from datetime import UTC, datetime, timedelta


def sample_trace(trace_id=None, agent="Loans", action="renew", service="library", **attributes):
    start = (datetime.now(UTC) - timedelta(seconds=5)).isoformat()
    root = {
        "span_id": "a1",
        "type": "root",
        "name": "run",
        "attributes": {"agent.class": agent, "agent.action": action},
    }
    call = {"span_id": "b2", "parent_span_id": "a1", "type": "llm", "name": "llm.generate", "attributes": attributes}
    spans = [{"status": "OK", "start_time": start, "duration_ms": 900.0, **span} for span in (root, call)]
    trace = {"trace_id": trace_id or secrets.token_hex(16), "timestamp": start, "service_name": service, "spans": spans}
    return {"sdk": {"name": "tests"}, "traces": [trace]}
