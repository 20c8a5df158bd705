"""A thread of reported traces as one conversation: each turn once, though every trace brings the history again."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from pilothouse.core.errors import Invalid
from pilothouse.runs.conversations.schemas import MAX_MESSAGES, InteractionRun, MessageQuery
from pilothouse.runs.conversations.threads import reported
from pilothouse.runs.schemas import Attachment, ConversationMessage, Generation, GenerationTokens, RequestedCall
from pilothouse.runs.views import checksum_of
from pilothouse.telemetry.calls import ModelCall
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.messages import Message
from pilothouse.telemetry.run import read_run
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.usage import Usage
from pilothouse.telemetry.values import parsed
from pilothouse.traces.files import MEDIA_TYPES, link_files
from pilothouse.traces.store.interface import Search, Summary, TraceStore, moment_at

# Each trace is decoded with all the history that it holds, so a page takes only so many.
_TRACES_PER_PAGE = 50
_FINISH_REASON_KEYS = (
    "gen_ai.response.finish_reasons",
    "gen_ai.completion.0.finish_reason",
    "ai.response.finishReason",
    "llm.finish_reason",
)


class Stretch(NamedTuple):
    """One page of a thread, oldest first."""

    instructions: str | None
    messages: list[ConversationMessage]
    earlier: str | None
    generations: list[Generation]
    runs: list[InteractionRun]


def read_stretch(store: TraceStore, tenant_id: str, member: Summary, query: MessageQuery) -> Stretch:
    """A message's id is its trace's id and its place in that trace."""
    last_trace, _, last_place = (query.before or "").rpartition(":")
    summaries = _newest_first(store, tenant_id, member, last_trace if query.before else None)
    if query.before and not (summaries and last_place.isascii() and last_place.isdigit()):
        raise Invalid("before must be the id of one of this conversation's messages.")
    limit = min(query.limit, MAX_MESSAGES)
    page, instructions, earlier = Stretch(None, [], None, [], []), None, None
    for count, summary in enumerate(summaries[:_TRACES_PER_PAGE], 1):
        previous = summaries[count] if count < len(summaries) else None
        if (found := store.read(tenant_id, summary.trace_id)) is None:
            continue
        trace = ReadTrace(*found)
        instructions = instructions or trace.instructions
        places = trace.own_places(previous)
        if summary.trace_id == last_trace:
            places = [place for place in places if place < int(last_place)]
        shown = places[len(page.messages) - limit :]
        page.messages[:0] = map(trace.message, shown)
        if shown or summary.trace_id != last_trace:
            page.generations[:0] = trace.generations()
            page.runs.insert(0, _as_run(summary))
        is_cut = len(shown) < len(places)
        earlier = f"{summary.trace_id}:{shown[0] if is_cut else 0}" if is_cut or previous else None
        if len(page.messages) == limit:
            break
    return page._replace(instructions=instructions, earlier=earlier)


def _newest_first(store: TraceStore, tenant_id: str, member: Summary, last_id: str | None) -> list[Summary]:
    if not member.conversation:
        return [member] if last_id in (None, member.trace_id) else []
    search = reported(member.conversation)
    if last_id is None:
        return store.search(tenant_id, search, _TRACES_PER_PAGE + 1).summaries
    if not (last := store.search(tenant_id, Search(trace_ids=[last_id]), 1).summaries):
        return []
    # Twice as many, as newer ones may have begun in the same instant.
    summaries = store.search(tenant_id, replace(search, start_us=(None, last[0].start_us)), 2 * _TRACES_PER_PAGE + 1)[0]
    return next((summaries[at:] for at, summary in enumerate(summaries) if summary.trace_id == last_id), [])


def _as_run(summary: Summary) -> InteractionRun:
    return InteractionRun(
        id=None,
        trace_id=summary.trace_id,
        status="failed" if summary.error_class else "complete",
        error=summary.error,
        duration_ms=summary.duration_us / 1000,
        cost=summary.cost,
        created_at=moment_at(summary.start_us),
    )


class ReadTrace:
    def __init__(self, summary: Summary, spans: list[Span]) -> None:
        self.summary = summary
        self._spans = {span.span_id: span for span in join_logs(spans)}
        read = [read_span(span) for span in self._spans.values()]
        self._facts = {facts.id: facts for facts, _ in read}
        self._exchanges = {facts.id: exchange for facts, exchange in read}
        run = read_run(list(self._facts.values()))
        assert run, "The store lists a trace only once it has a span."
        conversation = Conversation(run, self._exchanges)
        self.run, self.tool_uses, self._messages = run, conversation.tool_uses, conversation.messages
        self._uses = {use.span_id: use for use in conversation.tool_uses if use.span_id}
        self._asked = {part.id: part for each in self._messages for part in each.parts if part.type == "tool_call"}
        self.instructions = next((each.content for each in self._messages if each.role == "system"), None)

    def own_places(self, previous: Summary | None) -> list[int]:
        """Where the turns are that the traces before this one do not show."""
        first = self._repeated(previous) if previous else 0
        return [place for place in range(first, len(self._messages)) if self._messages[place].role != "system"]

    def _repeated(self, previous: Summary) -> int:
        """How many messages repeat what was said up to the end of the trace before."""
        history = self._history()
        answers = [place for place, message in enumerate(history) if message.role == "assistant"]
        known = [at for at in answers if previous.answer and history[at].content.startswith(previous.answer.text)]
        count = (known or answers or [-1])[-1] + 1
        # The trace before may have failed, and left its question in the history unanswered.
        if not known and previous.question:
            for place in range(count, len(history) - 1):
                if history[place].role == "user" and history[place].content.startswith(previous.question.text):
                    count = place + 1
        return count

    def _history(self) -> list[Message]:
        """What the first call was given."""
        span_id = self._messages[0].span_id if self._messages else None
        history = list(takewhile(lambda message: message.span_id == span_id, self._messages))
        for output in reversed(self._exchanges[span_id].output if span_id else []):
            if history and (history[-1].role, history[-1].content) == (output.role, output.content):
                history.pop()
        return history

    def span_of(self, place: int) -> str | None:
        return self._messages[place].span_id

    def message(self, place: int) -> ConversationMessage:
        message, trace_id = self._messages[place], self.summary.trace_id
        link_files(trace_id, [message])
        facts = self._facts.get(message.span_id or "")
        at_us = self.summary.start_us if facts is None else facts.start_us if message.role == "user" else facts.end_us
        calls = [part for part in message.parts if part.type == "tool_call"]
        return ConversationMessage(
            id=f"{trace_id}:{place}",
            run_id=None,
            role=message.role,
            content=message.content,
            content_checksum=checksum_of(message.content),
            attachments=list(_attachments(message)),
            tool_calls=[RequestedCall(id=c.id or "", name=c.name or "tool", arguments=c.arguments) for c in calls],
            created_at=moment_at(at_us),
            **self._result(message),
        )

    def _result(self, message: Message) -> dict[str, Any]:
        part = message.parts[0] if message.role == "tool" and message.parts else None
        use = part and self._uses.get(message.span_id or "")
        call = use or (part and self._asked.get(part.id))
        return {
            "tool_name": part and (part.name or "tool"),
            "tool_call_id": part and (part.id or ""),
            "tool_arguments": call and call.arguments,
            "tool_result": parsed(message.content) if part and not part.error else None,
            "tool_error": part and part.error,
            "duration_ms": use and use.duration_ms,
        }

    def generations(self) -> list[Generation]:
        return [self._generation(call) for call in self.run.calls if call.is_request and call.spans[0].error is None]

    def _generation(self, call: ModelCall) -> Generation:
        facts, usage = call.spans[0], call.usage or Usage()
        tokens_in, tokens_out = usage.input or 0, usage.output or 0
        return Generation(
            id=facts.id,
            model=call.model,
            provider=call.provider,
            finish_reason=_finish_reason(self._spans[facts.id]),
            tokens=GenerationTokens(
                input=tokens_in,
                output=tokens_out,
                total=tokens_in + tokens_out,
                cached=usage.cached_input or 0,
                cache_write=usage.cache_write or 0,
                thinking=usage.reasoning or 0,
            ),
            cache_hit=bool(usage.cached_input),
            thinking=bool(usage.reasoning),
            duration_seconds=(facts.end_us - facts.start_us) / 1e6,
            trace_id=self.summary.trace_id,
            created_at=moment_at(facts.start_us),
        )


def _finish_reason(span: Span) -> str | None:
    sent = next(filter(None, map(span.attributes.get, _FINISH_REASON_KEYS)), None)
    reason = sent[0] if isinstance(sent, list) else sent
    return reason if isinstance(reason, str) else None


def _attachments(message: Message) -> Iterator[Attachment]:
    """The files that the trace store keeps. Their size is not known without reading them."""
    for part in message.parts:
        if part.url and part.url.startswith("api/traces/"):
            name = part.url.rpartition("/")[2]
            extension = name.rpartition(".")[2]
            yield Attachment(
                id=name,
                filename=part.name or f"{part.type}.{extension}",
                content_type=MEDIA_TYPES.get(extension, "application/octet-stream"),
                byte_size=0,
                kind="image" if part.type == "image" else "document" if extension == "pdf" else "file",
                url=part.url,
            )
