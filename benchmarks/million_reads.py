"""Every kind of read that million.py times. Each takes the number of its round."""

import time
from collections.abc import Callable

from filling import RARE
from targets import Pilothouse
from workload import NEEDLES, SPANS, WEEK

DAY = 86400

Read = Callable[[int], object]


def reads(target: Pilothouse, rounds: int) -> dict[str, Read]:
    def listed(*, finds: bool = True, **filters: object) -> Read:
        def read(_: int) -> None:
            if bool(target.call("/api/traces", per_page=50, **filters)["traces"]) != finds:
                raise RuntimeError(f"{filters} found {'nothing' if finds else 'something'}.")

        return read

    def page(path: str, **query: object) -> Read:
        return lambda _: target.http.get(path, params=query).raise_for_status()

    now = int(time.time())
    ages = (now - WEEK * number // (rounds + rounds // 4) for number in range(rounds))
    ids = [target.call("/api/traces", per_page=1, until=moment)["traces"][0]["trace_id"] for moment in ages]
    agent = f"/api/agents/{target.call('/api/agents')['agents'][0]['id']}"
    one_day = {"since": now - 4 * DAY, "until": now - 3 * DAY}
    exported_s = (WEEK - DAY // 2) * (20_000 // SPANS) // target.dashboard(0)
    return {
        "List of 50": listed(),
        "List, three days back": listed(until=now - 3 * DAY),
        "One trace": lambda number: target.trace(ids[number]),
        "Filter, agent": listed(agent="billing"),
        "Filter, failed": listed(status="error"),
        "Filter, error class": listed(error_class="timeout"),
        "Filter, model": listed(model="gpt-4.1"),
        "Filter, tool": listed(tool="run_sql"),
        "Filter, failed tool": listed(failed_tool="run_sql"),
        "Filter, service": listed(service="benchmark"),
        "Filter, a release that none has": listed(release="none", finds=False),
        "Filter, user": listed(user="user-7"),
        "Filter, conversation": listed(conversation="talk-1-7"),
        "Filter, attribute": listed(**{"attr.gen_ai.provider.name": "anthropic"}),
        "Filter, feedback": listed(feedback=0),
        "Filter, noted": listed(noted=True),
        "Filter, duration": listed(min_duration_ms=10_000),
        "Filter, tokens": listed(min_tokens=1500),
        "Filter, a duration that none has": listed(min_duration_ms=10**9, finds=False),
        "Filter, sources that none has": listed(source="evaluation,playground", finds=False),
        "Search, rare word": listed(q=RARE),
        "Search, word in 1%": lambda number: listed(q=NEEDLES[number % len(NEEDLES)])(number),
        "Search, word in 1%, one day": listed(q=NEEDLES[0], **one_day),
        "Search, common word": listed(q="customer"),
        "Search, rare and common word": listed(q=f"customer {RARE}"),
        "Search, missing word": listed(q="zqxjkv", finds=False),
        "Search, common phrase": listed(q='"without warning"'),
        "Search, phrase in 1%": listed(q=f'"project {NEEDLES[0]}"'),
        "Search, missing phrase of common words": listed(q='"warning without"', finds=False),
        "Search, common prefix": listed(q="cust*"),
        "Search, prefix in 1%": listed(q="zanz*"),
        "7-day dashboard": target.dashboard,
        "7-day dashboard, one agent": page("/api/metrics", range="7d", agent="billing"),
        "Filter choices": page("/api/traces/facets"),
        "Sessions": page("/api/sessions"),
        "Tools": page("/api/tools"),
        "An agent's runs": page(f"{agent}/runs"),
        "Export of 20,000 spans": page("/api/traces/export", since=now - DAY - exported_s, until=now - DAY),
    }
