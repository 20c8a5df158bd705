"""Plays a visit's script, and records it as an instrumented agent would: spans in the GenAI conventions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import msgspec
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, Span, Status

from pilothouse.app.demo.cast import Agent, Call, Turn, blanks, cast, fill_blanks
from pilothouse.app.demo.picture import torn_parcel
from pilothouse.app.demo.timetable import Failure, Visit, release

Attributes = dict[str, str | int]
Part = dict[str, object]
Message = dict[str, object]
CONTENT_KEYS = ("gen_ai.input.", "gen_ai.output.", "gen_ai.system_instructions", "gen_ai.tool.call.")
CACHE_BLOCK = 128


@dataclass(frozen=True)
class Recording:
    trace_id: str
    ended: float
    failed: bool
    spans: ResourceSpans


class Performance:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._random = visit.random
        self._clock = visit.at
        self._blanks = blanks(visit.random)
        self._trace_id = b""
        self._spans: list[Span] = []

    def recordings(self) -> Iterator[Recording]:
        """One trace for each turn, until the customer leaves or a turn fails."""
        script, failure, random = self._visit.script, self._visit.failure, self._random
        agent = cast().agents[script.agent]
        environment = "staging" if random.random() < 0.04 else "production"
        context: Attributes = {
            "agent.action": script.action,
            "user.id": f"{agent.audience}-{random.randrange(100, 900 if agent.audience == 'customer' else 108)}",
            "gen_ai.conversation.id": f"conv-{random.randbytes(4).hex()}",
        }
        history: list[Message] = []
        for turn in script.turns:
            resource: Attributes = {
                "service.name": agent.service,
                "service.version": release(agent.service, self._clock),
                "deployment.environment.name": environment,
                "pilothouse.source": "workbench" if environment == "staging" else "app",
            }
            self._trace_id, self._spans = random.randbytes(16), []
            self._run(script.agent, turn, history, b"", context, failure)
            spans = ResourceSpans()
            spans.resource.attributes.extend(_key_values(resource))
            spans.scope_spans.add(spans=self._spans).scope.name = "pilothouse.demo"
            yield Recording(self._trace_id.hex(), self._clock, failure is not None, spans)
            if failure or random.random() < 0.2:
                return
            self._clock += random.uniform(15, 70)

    def _run(
        self, name: str, turn: Turn, history: list[Message], parent: bytes, context: Attributes, failure: Failure | None
    ) -> None:
        agent = cast().agents[name]
        span = self._begin(f"invoke_agent {name}", parent)
        question = [_text(self._random.choice(turn.ask))]
        if turn.picture:
            question.append({"type": "blob", "modality": "image", "mime_type": "image/png", "content": torn_parcel()})
        history.append({"role": "user", "parts": question})
        self._work(agent, turn, history, span.span_id, failure)
        self._end(span, agent, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name, **context}, failure)

    def _work(self, agent: Agent, turn: Turn, history: list[Message], parent: bytes, failure: Failure | None) -> None:
        if failure and not failure.in_tool:
            self._ask_model(agent, history, [], parent, failure)
            return
        thought: list[Part] = [{"type": "reasoning", "content": turn.thought}] if turn.thought else []
        for call in turn.calls:
            call_id = f"call_{self._random.randbytes(6).hex()}"
            request: Part = {"type": "tool_call", "id": call_id, "name": call.tool, "arguments": call.arguments}
            self._ask_model(agent, history, [*thought, request], parent)
            self._call_tool(agent, call, call_id, parent, failure)
            if failure:
                return
            response = {"type": "tool_call_response", "id": call_id, "response": call.error or call.result}
            history.append({"role": "tool", "parts": [response]})
            thought = []
        self._ask_model(agent, history, [*thought, _text(turn.answer)], parent)

    def _ask_model(
        self, agent: Agent, history: list[Message], reply: list[Part], parent: bytes, failure: Failure | None = None
    ) -> None:
        span = self._begin(f"chat {agent.model}", parent)
        span.kind = Span.SPAN_KIND_CLIENT
        prompt = self._json(history)
        attributes: Attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": agent.provider,
            "gen_ai.request.model": agent.model,
            "gen_ai.system_instructions": self._json([_text(agent.instructions)]),
            "gen_ai.input.messages": prompt,
        }
        if failure:
            self._clock += failure.seconds
        else:
            history.append({"role": "assistant", "parts": reply})
            answer = self._json(history[-1:])
            reasoning = int(agent.reasoning_tokens * self._random.uniform(0.3, 1.7))
            output = len(answer) // 5 + reasoning
            self._spend((320 + output * agent.ms_per_token) * self._visit.slowness)
            attributes |= {
                "gen_ai.response.model": agent.model,
                "gen_ai.output.messages": answer,
                "gen_ai.usage.input_tokens": agent.prompt_tokens + min(len(prompt) // 4, 1100),
                "gen_ai.usage.output_tokens": output,
                **self._cache_usage(agent, first_call=len(history) == 2),
            }
            if reasoning:
                attributes["gen_ai.usage.reasoning.output_tokens"] = reasoning
        self._end(span, agent, attributes, failure)

    def _cache_usage(self, agent: Agent, *, first_call: bool) -> Attributes:
        if agent.prompt_tokens < 1024:
            return {}
        prefix = agent.prompt_tokens // CACHE_BLOCK * CACHE_BLOCK
        if not first_call or self._random.random() < 0.7:
            return {"gen_ai.usage.cache_read.input_tokens": prefix}
        if agent.provider == "anthropic":
            return {"gen_ai.usage.cache_creation.input_tokens": prefix}
        return {"gen_ai.usage.cache_read.input_tokens": 0}

    def _call_tool(self, agent: Agent, call: Call, call_id: str, parent: bytes, failure: Failure | None) -> None:
        span = self._begin(f"execute_tool {call.tool}", parent)
        self._spend(failure.seconds * 1000 if failure else call.ms)
        attributes: Attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.id": call_id,
            "gen_ai.tool.call.arguments": self._json(call.arguments),
        }
        if call.error:
            failure = failure or Failure("ToolError", call.error, 0)
        if not failure:
            if call.delegate:
                self._run(call.delegate.agent, call.delegate, [], span.span_id, {}, None)
            attributes["gen_ai.tool.call.result"] = self._json(call.result)
        self._end(span, agent, attributes, failure)

    def _begin(self, name: str, parent: bytes) -> Span:
        self._spend(3)
        return Span(
            trace_id=self._trace_id,
            span_id=self._random.randbytes(8),
            parent_span_id=parent,
            name=name,
            kind=Span.SPAN_KIND_INTERNAL,
            start_time_unix_nano=int(self._clock * 1e9),
        )

    def _end(self, span: Span, agent: Agent, attributes: Attributes, failure: Failure | None) -> None:
        span.end_time_unix_nano = int(self._clock * 1e9)
        if not agent.records_messages:
            attributes = {key: value for key, value in attributes.items() if not key.startswith(CONTENT_KEYS)}
        span.attributes.extend(_key_values(attributes))
        if failure:
            span.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=failure.message))
            cause = _key_values({"exception.type": failure.type, "exception.message": failure.message})
            span.events.add(name="exception", time_unix_nano=span.end_time_unix_nano, attributes=cause)
        self._spans.append(span)

    def _spend(self, typical_ms: float) -> None:
        self._clock += typical_ms * self._random.lognormvariate(0, 0.3) / 1000

    def _json(self, value: object) -> str:
        return fill_blanks(msgspec.json.encode(value).decode(), self._blanks)


def _text(content: str) -> Part:
    return {"type": "text", "content": content}


def _key_values(attributes: Attributes) -> list[KeyValue]:
    return [_key_value(key, value) for key, value in attributes.items()]


@lru_cache(maxsize=2048)
def _key_value(key: str, value: str | int) -> KeyValue:
    return KeyValue(
        key=key, value=AnyValue(string_value=value) if isinstance(value, str) else AnyValue(int_value=value)
    )
