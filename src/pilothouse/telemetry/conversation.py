"""A run as one conversation: each turn once, though every call sends the history again."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from pilothouse.telemetry.calls import ToolCall, teller
from pilothouse.telemetry.content import Exchange
from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.messages import Message, Part
from pilothouse.telemetry.run import Run, read_trace
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.tree import by_start
from pilothouse.telemetry.values import parsed

_canonical = msgspec.json.Encoder(order="sorted", enc_hook=str).encode


class ToolUse(Struct):
    id: str | None
    name: str
    arguments: Any
    result: Any
    error: str | None
    span_id: str | None
    duration_ms: float | None


class Conversation:
    def __init__(self, run: Run, exchanges: Mapping[str, Exchange]) -> None:
        self.run = run
        self.messages: list[Message] = []
        self._exchanges = exchanges
        self._seen: Counter[Hashable] = Counter()
        self._arguments: dict[str, bytes] = {}
        self._asked: dict[tuple[str, int], Part] = {}
        self._results: dict[int, Message] = {}
        self._unanswered: list[Part] = []
        # Calls that no model is seen to ask for still belong in the story, at the time they ran.
        unasked = deque(tool for tool in run.tools if tool.asked_in is None and tool.span)
        tellers = [span for span in run.tree.spans if span.kind == "prompt"]
        tellers += [teller(call) for call in run.calls]
        tellers = sorted((span for span in tellers if span.has_messages), key=by_start)
        around = run.lead if run.lead.has_messages or not run.tree.root else run.tree.root
        frame = exchanges[around.id] if around.kind in ("agent", "step") else Exchange()
        if not any(exchanges[span.id].input for span in tellers):
            self._add_history(frame.input, around.id)
        if not (tellers or frame.input or frame.output):
            unasked.clear()
        for span in tellers:
            history = exchanges[span.id].input
            if self.messages and not any(message.role == "tool" for message in history):
                self._add_unasked(unasked, span.start_us)
            self._add_history(history, span.id)
            self._add_unasked(unasked, span.end_us)
            self._add_output(exchanges[span.id].output, span.id)
        self._add_unasked(unasked, math.inf)
        self.tool_uses = [self._tool_use(tool) for tool in run.tools]
        self._place_results()
        last = self.messages[-1] if self.messages else None
        if not (last and last.role == "assistant" and last.content):
            answers = [message.content for message in frame.output if message.content]
            self.messages += [Message("assistant", answer, [], around.id) for answer in answers]

    def _add_history(self, messages: list[Message], span_id: str) -> None:
        """A turn is new when this history holds it more often than the conversation does so far."""
        held: Counter[Hashable] = Counter()

        def is_new(key: Hashable) -> bool:
            held[key] += 1
            if fresh := held[key] > self._seen[key]:
                self._seen[key] = held[key]
            return fresh

        for message in messages:
            if message.role == "tool":
                if is_new(("result", message.parts[0].id or message.content)):
                    self._add_result(message, span_id)
                continue
            text = message.content.strip()
            content = message.content if text and is_new((message.role, text)) else ""
            if text and not content and message is messages[-1] and self._is_asked_again(messages):
                content = message.content
                self._seen["user", text] += 1
            parts = [part for part in message.parts if is_new(self._key(part))]
            # Reasoning that comes back with an old turn is no turn of its own.
            if content or any(part.type != "reasoning" for part in parts):
                self._append(Message(message.role, content, parts, span_id))

    def _is_asked_again(self, history: list[Message]) -> bool:
        """Whether a question that was seen before is a new turn: another came between, or it follows a newer answer."""
        if history[-1].role != "user":
            return False
        follows = history[-2].content.strip() if len(history) > 1 and history[-2].role == "assistant" else None
        for message in reversed(self.messages):
            if message.role == "user" and message.content:
                return message.content.strip() != history[-1].content.strip()
            if follows and message.role == "assistant" and message.content.strip() == follows:
                return True
        return False

    def _add_output(self, messages: list[Message], span_id: str) -> None:
        place = 0
        for message in messages:
            if message.role == "tool":
                self._seen["result", message.parts[0].id or message.content] += 1
                self._add_result(message, span_id)
                continue
            self._seen.update([(message.role, message.content.strip()), *map(self._key, message.parts)])
            for part in self._append(Message(message.role, message.content, message.parts, span_id)):
                self._asked[span_id, place] = part
                place += 1

    def _add_unasked(self, tools: deque[ToolCall], until_us: float) -> None:
        while tools and (span := tools[0].span) and span.end_us <= until_us:
            tool, request = tools.popleft(), self._exchanges[span.id].input[0]
            shown = (part for message in reversed(self.messages[-50:]) for part in message.parts)
            call = next((p for p in shown if p.type == "tool_call" and (p.id, p.name) == (tool.id, tool.name)), None)
            if not (call and tool.id):
                self._seen[self._key(request.parts[0])] += 1
                call = self._append(Message("assistant", "", request.parts, span.id))[0]
            self._asked[span.id, -1] = call

    def _append(self, message: Message) -> list[Part]:
        """Gives the message's tool calls, with their arguments parsed."""
        message.parts = [
            Part(part.type, part.id, part.name, parsed(part.arguments)) if part.type == "tool_call" else part
            for part in message.parts
        ]
        self.messages.append(message)
        calls = [part for part in message.parts if part.type == "tool_call"]
        self._unanswered = self._unanswered[-200:] + calls
        return calls

    def _add_result(self, message: Message, span_id: str) -> None:
        named, *media = message.parts
        waiting = self._unanswered
        call = next((part for part in reversed(waiting) if named.id and part.id == named.id), None)
        if call is None:
            # OpenLLMetry gives a Responses call its item's id, which no result names.
            nameless = (part for part in waiting if not (part.id and named.id) or part.id.startswith("fc_"))
            call = next((part for part in nameless if named.name in (None, part.name)), None)
        if call:
            self._unanswered = [part for part in waiting if part is not call]
            named = Part("tool_result", call.id or named.id, call.name, error=named.error)
        result = Message("tool", message.content, [named, *media], span_id)
        self.messages.append(result)
        if call:
            self._results[id(call)] = result

    def _key(self, part: Part) -> Hashable:
        if part.type != "tool_call":
            return part.type, part.url or part.content
        # Not by id: some libraries leave it out of the output, and some providers use one id for every call.
        arguments = part.arguments
        if not isinstance(arguments, str):
            return part.name, _canonical(parsed(arguments or {}))
        if arguments not in self._arguments:
            self._arguments[arguments] = _canonical(parsed(arguments) or {})
        return part.name, self._arguments[arguments]

    def _tool_use(self, tool: ToolCall) -> ToolUse:
        span = tool.span
        own = self._exchanges[span.id] if span else Exchange()
        call = self._asked.get(tool.asked_in or (span.id if span else "", -1))
        result = self._results.get(id(call))
        if call and span:
            result = self._adopt_result(call, result, own.output, span)
        ran_with = parsed(own.input[0].parts[0].arguments) if own.input else None
        # LangChain records a lone argument without its name.
        arguments = ran_with if isinstance(ran_with, dict) or not call or call.arguments is None else call.arguments
        told = own.output[0] if own.output else result
        error = (span.error if span else None) or (result.parts[0].error if result and tool.failed else None)
        return ToolUse(
            tool.id,
            tool.name,
            arguments,
            parsed(told.content) if told and not (tool.failed and told.content == error) else None,
            (error or "The tool failed without a message.") if tool.failed else None,
            span.id if span else None,
            (span.end_us - span.start_us) / 1000 if span else None,
        )

    def _adopt_result(self, call: Part, result: Message | None, own: list[Message], span: Facts) -> Message | None:
        """Ties a call's result to its tool span, which supplies it where no later model call did."""
        call.id = call.id or span.call_id or f"span-{span.id}"
        if result is None:
            if not own and span.error is None:
                return None
            content, media = (own[0].content, own[0].parts[1:]) if own else (span.error or "", [])
            result = self._results[id(call)] = Message("tool", content, [Part("tool_result"), *media])
        error = None if span.error is None else span.error or "The tool failed without a message."
        result.parts[0] = Part("tool_result", call.id, call.name, error=error or result.parts[0].error)
        result.span_id = span.id
        return result

    def _place_results(self) -> None:
        """Puts each result that came from a span alone just after the message that asked for it."""
        placed = {id(message) for message in self.messages}
        after: dict[int, list[Message]] = defaultdict(list)
        for message in self.messages:
            for part in message.parts:
                if (result := self._results.get(id(part))) and id(result) not in placed:
                    after[id(message)].append(result)
        if after:
            self.messages = [item for message in self.messages for item in (message, *after.get(id(message), ()))]


def read_conversation(spans: list[Span]) -> Conversation:
    trace = read_trace(spans)
    return Conversation(trace.run, trace.exchanges)
