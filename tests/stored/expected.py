"""What each path under /api/ must answer. A reply may hold more fields, and a list more items, than are given here."""

from tests.stored.facts import EMAIL
from tests.support.generations import GOOD

EVALUATION_RUN = "evaluations/{evaluation}/runs/{evaluation_run}"
CONVERSATION = [
    {"role": "user", "content": "Where is this order?"},
    {"role": "tool", "tool_name": "order_status", "tool_arguments": {"order_id": 1042}},
    {"role": "assistant", "content": "Order 1042 was lost."},
]

ACCESS = {
    "members": {"members": [{"email": EMAIL, "role": "admin"}, {"email": "viewer@example.com", "role": "viewer"}]},
    "api_keys": {"api_keys": [{"name": "Exporter", "scopes": ["traces:read", "agents:write"]}]},
    "audit_log?per_page=500": {"entries": [{"operation": "change_member_role", "target_name": "viewer@example.com"}]},
    "provider_keys": {"provider_keys": [{"provider": "openai", "configured": True, "needs_replacing": False}]},
    "github_installations": {
        "installations": [{"account_login": "acme", "repositories": [{"full_name": "acme/desk"}]}]
    },
    "github_connection": {"connection": {"login": "octocat", "repositories": [{"full_name": "octocat/notes"}]}},
    "events/poll?after=0": {"events": [{"type": "api_keys", "status": "created"}]},
}
SETTINGS = {
    "prices": {"prices": [{"model": "own-model", "input": 2, "output": 10}]},
    "data/retention": {"limits": {"max_megabytes": 20000, "trace_days": None}},
    "data/redaction": {"rules": {"kinds": ["card"], "patterns": [r"PAT-\d+"]}},
    "data/erasures": {"erasures": [{"status": "done", "counts": {"traces": 0}}]},
    "mcp_servers/stock": {"server": {"key": "stock", "header_names": ["X-Key"]}},
    "alerts": {"alerts": [{"name": "Costly", "condition": {"metric": "cost", "threshold": 5}}]},
    "alerts/channels": {"channels": [{"name": "On call", "kind": "webhook", "paused": True}]},
    "alerts/deliveries?channel_id={channel}": {
        "deliveries": [{"type": "input_request.waiting", "status": "delivered"}]
    },
}
TRACES = {
    "ingest_status": {"last_refusal": {"path": "/v1/traces", "status": 415}},
    "traces/facets": {"agents": ["Lender", "Loans"], "models": ["own-model"], "services": ["library"]},
    "traces/{pictured}": {
        "trace": {"agent": "Loans", "duration_ms": 900, "scores": [{"name": "feedback", "comment": "Too slow"}]}
    },
    "traces/{scored}": {
        "trace": {
            "span_count": 2,
            "tokens": {"input": 100, "output": 20},
            "cost": 0.0004,
            "messages": [{"role": "user", "content": "Renew Middlemarch."}, {"role": "assistant", "content": GOOD}],
            "scores": [{"name": "polite", "value": 0.9, "comment": "It is kind."}],
        }
    },
    "traces?agent=Lender&status=error": {"traces": [{"error": "The desk is down"}]},
    "interactions": {"interactions": [{"conversation": "thread-1"}]},
    "agents/{lender}": {"agent": {"name": "Lender", "status": "observed", "service_name": "library"}},
    "agents/{lender}/target": {"target": {"header_names": ["X-Key"]}},
    "live_scoring/rules": {"rules": [{"name": "Tone", "sample_rate": 1, "criteria": [{"key": "polite"}]}]},
}
RUNS = {
    "agents/{agent}": {"agent": {"name": "Support", "instructions": "Help with orders.", "tools": ["refund"]}},
    "agents/{agent}/versions": {"versions": [{"version_number": 1}, {"version_number": 2, "is_latest": True}]},
    "agents/{agent}/memories": {"memories": [{"content": "Lanterns ship on Fridays."}]},
    "templates/data-analyst": {"template": {"usage_count": 1}},
    "tools": {"tools": [{"name": "refund", "description": "Refund an order in full."}]},
    "runs/{ended_run}": {"run": {"status": "complete", "output": "Order 1042 was lost.", "input_tokens": 200}},
    "interactions/{conversation}": {"interaction": {"agent_name": "Support", "messages": CONVERSATION}},
    "session_recordings/{visit}": {"recording": {"status": "completed", "event_count": 2}},
    "session_recordings/{visit}/events": {
        "events": [{"events": [{"data": {"text": text}}]} for text in ("In a row", "In a blob")]
    },
    "runs/{browsing_run}": {"messages": [{"tool_name": "browser_navigate"}]},
}
EVALUATIONS = {
    "scenario_catalogs/{catalog}": {"catalog": {"key": "support_desk", "products": [{"key": "triage"}]}},
    "scenario_catalogs/{catalog}/sets/{catalog_set}": {
        "set": {"key": "smoke", "scenarios": [{"key": "refund_time", "expectations": {"contains": ["business days"]}}]}
    },
    "evaluations/{evaluation}": {"evaluation": {"name": "Prices", "scenario_count": 3, "run_count": 2}},
    "evaluations/{evaluation}/scenarios": {"scenarios": [{"key": "rope", "expectations": {"contains": ["36"]}}]},
    "evaluations/{evaluation}/repository": {"link": {"repository": "acme/desk", "ref": "main"}},
    EVALUATION_RUN: {"run": {"status": "complete", "passed": 1, "fix_items": [{"scenario_keys": ["lantern", "rope"]}]}},
    EVALUATION_RUN + "/scenario?key=rope": {"results": [{"status": "failed", "answer": "It costs 240."}]},
    EVALUATION_RUN + "/fixes": {"fixes": [{"status": "verified", "verification": {"fixed": 2, "total": 2}}]},
}
SANDBOXES = {
    "sandboxes/{sandbox}": {"sandbox": {"repository": "acme/desk", "branch": "main", "status": "expired"}},
    "sandboxes/{sandbox}/code_sessions/{code_session}": {
        "code_session": {"status": "succeeded", "num_turns": 3, "events": [{"type": "result", "subtype": "success"}]}
    },
    "sandboxes/{sandbox}/claude_login": {"login": {"status": "disconnected"}},
    "sandboxes/{sandbox}/pull_request": {"published": {"number": 1, "state": "merged", "paths": ["prices.json"]}},
    "sandboxes/{sandbox}/browser": {"browser": {"mode": "headless", "status": "stopped"}},
    "sandboxes/{sandbox}/browser-access/audit": {"entries": [{"tool": "click"}]},
    "projects/{project}": {"project": {"name": "Shop", "repository": "acme/shop", "setup": {"auto": False}}},
    "projects/{project}/secrets": {"secrets": [{"name": "PAYMENTS_KEY", "value": None}]},
    "explorations/{exploration}": {"candidates": [{"prompt": "Do you sell rope?", "state": "proposed"}]},
}
ALWAYS = ACCESS | SETTINGS | TRACES | RUNS | EVALUATIONS | SANDBOXES
# These look back from the present, so they are read as of the day when the store was written.
AT_THE_TIME = {
    "metrics?agent=Lender": {"totals": {"requests": 2, "errors": 1, "tokens_in": 200, "p50_ms": 900, "cost": 0.0008}},
    "live_scoring/rules/{live_rule}/scores": {"overall": {"score": 0.9, "scored": 1}},
}
