"""A trace's summary and its measures, worked out again from its facts whenever it changes."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct

from pilothouse.llm.prices import PriceBook
from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.messages import Message, Role
from pilothouse.telemetry.replay_ids import is_replay_id
from pilothouse.telemetry.run import Run, price_call, read_run
from pilothouse.telemetry.values import shortened
from pilothouse.traces.store.documents import ReadSpan
from pilothouse.traces.store.interface import DURATION_BITS, Preview, Summary
from pilothouse.traces.store.measures import RECORD, label_id

_PREVIEW_LENGTH, _ERROR_LENGTH = 140, 500
_MAX_DURATION_US = (1 << DURATION_BITS) - 1
# A bound for one trace, so that sums over many cannot overflow: ten thousand dollars.
_MAX_NANODOLLARS = 10**13

_ID = re.compile(r"(?<![^\s/:#=])(?=[^\s/:#=]*(?:\d[^\s/:#=]*\d|@)|\d+(?![^\s/]))[^\s/:#=]+")

Previews = tuple[Preview | None, Preview | None]


class Summarised(Struct):
    summary: Summary
    measures: bytes
    # The labels of the measures, as plain tuples, by id.
    labels: dict[int, tuple[str | None, ...]]
    models: list[str]


def previews(earlier: Previews, chunk: Iterable[ReadSpan]) -> Previews:
    """The question that the first call was asked last, and the last answer."""
    question, answer = earlier
    for read in chunk:
        facts = read.facts
        if not facts.has_messages:
            continue
        if question is None or -facts.start_us >= question.rank:
            question = _better(question, -facts.start_us, read.exchange.input, "user")
        if answer is None or facts.end_us >= answer.rank:
            answer = _better(answer, facts.end_us, read.exchange.output, "assistant")
    return question, answer


def _better(best: Preview | None, rank: int, messages: list[Message], role: Role) -> Preview | None:
    for message in reversed(messages):
        if message.role == role and message.content:
            offered = Preview(rank, message.content[:_PREVIEW_LENGTH])
            return offered if best is None or offered > best else best
    return best


def summarise(
    tenant_id: str, trace_id: str, facts: list[Facts], shown: Previews, prices: PriceBook
) -> Summarised | None:
    """None while the trace has only log records."""
    if (run := read_run(facts)) is None:
        return None
    models, cost, estimated = _by_model(run, prices)
    tools = _by_tool(run)
    place, first, root = run.place, run.first_call, run.tree.root
    summary = Summary(
        trace_id,
        (root or run.lead).name,
        run.start_us,
        min(run.duration_us, _MAX_DURATION_US),
        run.waiting_us,
        run.error_class,
        run.error and shortened(run.error, _ERROR_LENGTH),
        root is not None,
        run.is_request,
        run.agent,
        run.action or (_as_action(root.name) if root and root.kind == "step" else "run"),
        run.action is not None,
        first.model if first else run.lead.model,
        first.provider if first else run.lead.provider,
        place.service,
        place.environment,
        place.release,
        "evaluation" if is_replay_id(trace_id) else place.source or "app",
        place.agent_id,
        run.user,
        run.conversation,
        len(run.tree.spans),
        sum([call.is_request for call in run.calls]),
        len(run.tools),
        sum([sums[1] for sums in tools.values()]),
        list(tools),
        run.usage(),
        cost,
        estimated,
        sum([sums[0] for sums in models.values()]),
        *shown,
        [name for name, sums in tools.items() if sums[1]],
    )
    return _measured(tenant_id, summary, models, tools)


@lru_cache(maxsize=1024)
def _as_action(root_name: str) -> str:
    """Metrics keep a row for each action, so a name must lose its ids, and a sentence is no name."""
    name = _ID.sub("{id}", root_name.partition("?")[0])
    return name if name and len(name) <= 80 and name.count(" ") <= 2 and name.isascii() else "run"


def _by_model(run: Run, prices: PriceBook) -> tuple[dict[tuple[str, str | None], list[int]], float | None, bool]:
    """For each model: unpriced calls, tokens in, tokens out and nanodollars. Whole numbers add up in any order."""
    models: dict[tuple[str, str | None], list[int]] = {}
    priced = estimated = False
    for call in run.calls:
        sums = models.setdefault((call.model or "", call.provider), [0, 0, 0, 0])
        cost, quote = price_call(call, prices)
        if call.usage:
            sums[1] += call.usage.input or 0
            sums[2] += call.usage.output or 0
        if quote and cost is None:
            sums[0] += 1
        elif quote and cost is not None:
            sums[3] = min(sums[3] + round(cost * 1e9), _MAX_NANODOLLARS)
            priced, estimated = True, estimated or quote.source not in ("reported", "free")
    return models, sum([sums[3] for sums in models.values()]) / 1e9 if priced else None, estimated


def _by_tool(run: Run) -> dict[str, list[int]]:
    """For each tool: calls, failures, microseconds, the calls timed, and the calls that a model asked for."""
    tools: dict[str, list[int]] = {}
    for call in run.tools:
        sums = tools.setdefault(call.name, [0, 0, 0, 0, 0])
        sums[0] += 1
        sums[1] += call.failed
        sums[4] += call.asked_in is not None
        if call.span:
            sums[2] += min(call.span.end_us - call.span.start_us, _MAX_DURATION_US)
            sums[3] += 1
    return tools


def _measured(
    tenant_id: str, summary: Summary, models: dict[tuple[str, str | None], list[int]], tools: dict[str, list[int]]
) -> Summarised:
    minute = summary.start_us // 60_000_000
    # A trace that is no request is often named after a URL, and would make a label for each.
    action = summary.action if summary.is_request else ""
    place = (summary.service, summary.environment, summary.release, summary.source, summary.agent_id)
    about = (summary.agent_name, action, *place)
    kind = "request" if summary.is_request else "other"
    labels: dict[int, tuple[str | None, ...]] = {}
    records = []

    def add(label: tuple[str | None, ...], *sums: int) -> None:
        labels[key := label_id(tenant_id, label)] = label
        records.append(RECORD.pack(minute, key, *sums))

    add((kind, summary.error_class or "", None, *about), 1, 0, summary.duration_us, 0, 0)
    for model, sums in models.items():
        add(("model", *model, *about), 1, *sums)
    for tool, sums in tools.items():
        add(("tool", tool, None, *about), *sums)
    return Summarised(summary, b"".join(records), labels, [model for model, _ in models if model])
