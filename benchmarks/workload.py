"""The load that every product gets: agent runs of six spans, about 1.7 KB a span, spread over a week."""

import json
import random
import time
from collections.abc import Iterator
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

BATCH = 512
SPANS = 6  # In each trace.
WEEK = 7 * 86400
OK = Status.STATUS_CODE_OK
AGENTS = ["support", "billing", "research", "triage", "coder", "sales", "travel", "legal"]
TOOLS = ["search_docs", "lookup_order", "run_sql", "send_email", "fetch_page", "create_ticket"]
MODELS = ["gpt-4o", "gpt-4o-mini", "gpt-4.1", "claude-sonnet-4-5", "claude-haiku-4-5"]
GLUE = ["the", "one", "our", "your", "this", "that", "each", "their", "another", "every"]
NOUNS = [
    "customer",
    "order",
    "invoice",
    "refund",
    "account",
    "policy",
    "shipment",
    "report",
    "contract",
    "ticket",
    "payment",
    "deadline",
    "warehouse",
    "booking",
    "request",
    "budget",
    "supplier",
    "release",
    "database",
    "schedule",
    "discount",
    "manager",
    "receipt",
    "forecast",
    "incident",
    "flight",
]
VERBS = [
    "confirms",
    "delays",
    "replaces",
    "mentions",
    "requires",
    "updates",
    "explains",
    "includes",
    "blocks",
    "cancels",
    "approves",
    "exceeds",
]
TAILS = [
    "since last week",
    "before Friday",
    "in the latest export",
    "after the review",
    "without warning",
    "as we agreed",
]
NEEDLES = [
    "zanzibar",
    "quokka",
    "obsidian",
    "marzipan",
    "fjord",
    "tungsten",
    "saffron",
    "gondola",
    "papyrus",
    "nebula",
    "kumquat",
]


def prose(rng: random.Random, size: int) -> str:
    text = ""
    while len(text) < size:
        text += " ".join(rng.choice(words) for words in (GLUE, NOUNS, VERBS, GLUE, NOUNS, TAILS)).capitalize()
        text += f" (ref {rng.randrange(10**6)}). " if rng.random() < 0.3 else ". "
    return text


def messages(**turns: str) -> str:
    end = {"finish_reason": "stop"} if "assistant" in turns else {}  # required in an output message
    return json.dumps([{"role": r, "parts": [{"type": "text", "content": text}], **end} for r, text in turns.items()])


def make_trace(rng: random.Random, start: int, openinference: bool) -> Iterator[Span]:
    """One agent run: chat, tool, chat, tool, chat, then the root. Each needle is in about 1% of the questions."""
    trace_id, root_id, agent, model = rng.randbytes(16), rng.randbytes(8), rng.choice(AGENTS), rng.choice(MODELS)
    topic = f"It concerns project {rng.choice(NEEDLES)}." if rng.random() < len(NEEDLES) / 100 else ""
    question, clock = prose(rng, rng.randint(150, 400)) + topic, start
    failing = rng.randrange(5) if rng.random() < 0.04 else None

    def span(op: str, subject: str, begin: int, failed: bool, extra: dict[str, Any]) -> Span:
        out = Span(trace_id=trace_id, name=f"{op} {subject}", start_time_unix_nano=begin, end_time_unix_nano=clock)
        out.span_id, out.parent_span_id = (root_id, b"") if op == "invoke_agent" else (rng.randbytes(8), root_id)
        out.kind = Span.SPAN_KIND_CLIENT if op == "chat" else Span.SPAN_KIND_INTERNAL
        out.status.code, out.status.message = (Status.STATUS_CODE_ERROR, "timeout") if failed else (OK, "")
        for key, v in {"operation.name": op, "agent.name": agent, **extra}.items():
            value = AnyValue(int_value=v) if isinstance(v, int) else AnyValue(string_value=v)
            out.attributes.add(key=f"gen_ai.{key}", value=value)
        return out

    for step in range(5):
        begin, clock = clock, clock + int(rng.lognormvariate(-1.5 if step % 2 else 0.2, 0.7) * 1e9)
        if step % 2:
            call = {"tool.name": rng.choice(TOOLS), "tool.call.arguments": json.dumps({"query": prose(rng, 40)})}
            call["tool.call.result"] = json.dumps({"text": prose(rng, rng.randint(100, 500))})
            yield span("execute_tool", call["tool.name"], begin, step == failing, call)
        else:
            prompt = messages(system=prose(rng, rng.randint(400, 1600)), user=question)
            answer = messages(assistant=(said := prose(rng, rng.randint(200, 800))))
            llm = {"provider.name": "openai" if "gpt" in model else "anthropic", "request.model": model}
            llm |= {"input.messages": prompt, "output.messages": answer}
            usage = {"usage.input_tokens": len(prompt) // 4, "usage.output_tokens": len(answer) // 4}
            yield span("chat", model, begin, step == failing, llm | usage)
    io = {"input.messages": messages(user=question), "output.messages": answer}
    root = span("invoke_agent", agent, start, failing is not None, io)
    if openinference:  # Phoenix counts tokens from gen_ai.*, but its list and its search read only these two
        root.attributes.add(key="input.value", value=AnyValue(string_value=question))
        root.attributes.add(key="output.value", value=AnyValue(string_value=said))
    yield root


def workload(
    traces: int, seed: str, openinference: bool = False, ago: tuple[float, float] = (300, WEEK - 4 * 3600)
) -> tuple[list[bytes], list[str]]:
    """Serialized batches in order of span end, and the trace ids. Everything but the clock follows from the seed."""
    rng, now, batches = random.Random(seed), time.time(), []
    starts = [int((now - rng.uniform(*ago)) * 1e9) for _ in range(traces)]
    spans = [s for start in starts for s in make_trace(rng, start, openinference)]
    spans.sort(key=lambda s: s.end_time_unix_nano)
    for at in range(0, len(spans), BATCH):
        group = (request := ExportTraceServiceRequest()).resource_spans.add()
        group.resource.attributes.add(key="service.name", value=AnyValue(string_value="benchmark"))
        group.scope_spans.add(spans=spans[at : at + BATCH])
        batches.append(request.SerializeToString())
    return batches, [s.trace_id.hex() for s in spans if not s.parent_span_id]
