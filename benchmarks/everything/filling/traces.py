"""Traffic of observed agents, with threads, users, releases, failures and scores."""

import json
from typing import Any

from sqlalchemy import select

from benchmarks.everything.filling.text import Writer
from benchmarks.everything.serving import Serving
from pilothouse.agents.models import Agent
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.runs.conversations.threads import ID_PREFIX
from tests.support.processes import wait_for
from tests.support.spans import Trace, request_json

MODELS = ["gpt-4o", "gpt-4o-mini", "claude-sonnet-4-5", "house-model"]
BUSIEST, THREAD, USER = "observed-0", "thread-0", "user-0"


def conversation(writer: Writer, agent: str, steps: int, thread: str | None = None, user: str = USER) -> Trace:
    random = writer.random
    trace = Trace(writer.age().total_seconds(), f"{random.getrandbits(128):032x}")
    error = writer.sentence() if random.random() < 0.06 else None
    root = trace.agent(agent, {"gen_ai.conversation.id": thread, "user.id": user}, took=steps + 1, error=error)
    for step in range(steps):
        tokens, took = (random.randint(50, 9000), random.randint(5, 900)), random.random()
        asked, said = writer.paragraph(), writer.paragraph()
        trace.chat(asked, said, random.choice(MODELS), tokens, parent=root, at=step, took=took / 2)
        arguments = json.dumps({"query": writer.words(3)})
        tool = f"tool_{int(random.paretovariate(0.7)) % 300}"
        trace.tool(tool, arguments, writer.sentence(), parent=root, at=step + 0.5, took=took / 2)
    return trace


def batch(traces: list[Trace], release: int = 0) -> dict[str, Any]:
    resource = {"service.version": f"1.{release}", "deployment.environment": ["production", "staging"][release % 2]}
    return request_json([span for trace in traces for span in trace.spans], resource)


def fill(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    writer, scale, random = serving.writer, serving.store.scale, serving.writer.random
    for number in range(scale):
        traces = [conversation(writer, BUSIEST, 1, THREAD), conversation(writer, f"observed-{number % 150}", 1)]
        for _ in range(98):
            agent = random.choice([BUSIEST, f"observed-{random.randrange(min(scale, 150))}"])
            thread = random.choice([None, f"thread-{random.randint(1, 15 * scale)}"])
            traces.append(
                conversation(writer, agent, random.randint(1, 3), thread, f"user-{random.randrange(9 * scale)}")
            )
        serving.post("/v1/traces", **batch(traces, number))
        for trace in traces[:3]:
            serving.post(f"/api/traces/{trace.id}/scores", name="feedback", value=random.randint(0, 1))
    long = conversation(writer, BUSIEST, 2 * scale)
    serving.post("/v1/traces", **batch([long]))
    scores = [serving.post(f"/api/traces/{long.id}/scores", name=writer.key(), value=1) for _ in range(min(scale, 40))]
    observed = wait_for(lambda: _agent_id(serving, BUSIEST))
    rows = serving.http.get("/api/traces", params={"conversation": THREAD}).json()["traces"]
    return {
        "thread": ID_PREFIX + rows[0]["trace_id"],
        "long_trace": long.id,
        "long_trace_span": long.spans[-2]["spanId"],
        "long_trace_score": scores[0]["score"]["id"],
        "observed_agent": observed,
        "word": writer.common_word,
    }


def _agent_id(serving: Serving, name: str) -> str | None:
    with serving.console.platform.database.read(DEFAULT_TENANT) as session:
        return session.scalar(select(Agent.id).where(Agent.name == name))
