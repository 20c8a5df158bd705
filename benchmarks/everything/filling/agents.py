"""Agents with versions and memories, and their runs, conversations, requests for input and recordings."""

from typing import Any

from benchmarks.everything.serving import ASK, CALCULATE, Serving
from tests.support import recordings
from tests.support.agents import new_agent, run


def fill(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    http, writer, scale = serving.http, serving.writer, serving.store.scale
    fields = {"provider": "openai", "model": "gpt-4o-mini", "tools": ["ask", "code"]}
    main, *others = (
        new_agent(http, writer.name(), instructions=writer.paragraph(), **fields) for _ in range(1 + scale)
    )
    path, long = f"/api/agents/{main['id']}", run(http, main, writer.sentence())
    recording = recordings.visit(http, long["context_id"])
    for other in others:
        http.patch(path, json={"agent": {"instructions": writer.paragraph()}}).raise_for_status()
        memory = serving.post(f"{path}/memories", content=writer.sentence())["memory"]
        long = run(http, main, f"{writer.sentence()} {CALCULATE}", context_id=long["context_id"])
        for agent in (main, other):
            ended = run(http, agent, f"{writer.paragraph()} {CALCULATE}", context_id=_conversation(serving, agent))
            assert ended["status"] == "complete", ended
            run(http, agent, f"{writer.paragraph()} {ASK}", context_id=_conversation(serving, agent))
        for each in (recording, recordings.visit(http, ended["context_id"])):
            events = [recordings.event({"type": 3, "data": {"text": writer.sentence()}}, ago=ago) for ago in range(10)]
            recordings.post(http, each, *events).raise_for_status()
    return {
        "agent": main["id"],
        "agent_slug": main["slug"],
        "memory": memory["id"],
        "version": http.get(f"{path}/versions").json()["versions"][-1]["id"],
        "conversation": long["context_id"],
        "message": http.get(f"/api/interactions/{long['context_id']}").json()["interaction"]["messages"][-2]["id"],
        "last_run": long["id"],
        "recording": recording.rpartition("/")[2],
    }


def _conversation(serving: Serving, agent: dict[str, Any]) -> str:
    return serving.post(f"/api/agents/{agent['id']}/conversations")["conversation"]["id"]
