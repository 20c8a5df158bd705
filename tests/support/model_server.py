"""A stand-in for a model provider. A script decides each reply, and a protocol module puts it on the wire."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from itertools import count

from tests.support import anthropic_messages, openai_chat, openai_responses
from tests.support.local_server import Answer, LocalServer

PROTOCOLS = {"/v1/chat/completions": openai_chat, "/v1/responses": openai_responses, "/v1/messages": anthropic_messages}
LONGEST_PAUSE_SECONDS = 120
CONTENT_EVENT = re.compile(r'^event: \S*(\.|block_)delta|"delta": \{"(content|tool_calls)"')
ANSWER = "Order 1042 left the depot today and arrives on Friday."


@dataclass
class Prompt:
    """What a script may want to know of a request, whatever its protocol."""

    body: dict
    tools: list
    tool_results: list
    path: str = ""
    headers: dict = field(default_factory=dict)  # With names in lower case.


@dataclass
class Reply:
    text: str = ""
    tool_calls: list = field(default_factory=list)  # Of (name, arguments). Arguments that are text go as they are.
    input_tokens: int = 100
    cached_tokens: int = 0
    output_tokens: int = 10
    reasoning_tokens: int = 0
    status: int = 200  # With any other, `text` is the error's message.
    error_code: str | None = None
    retry_after: float | str | None = None
    reasoning: str = ""
    truncated: bool = False  # As by the limit on output tokens.
    breaks: str | None = None  # Half way, the stream's connection is lost ("drop"), or it just ends ("end").
    pause: threading.Event | None = None  # Half way, the stream waits for this.
    chunk_seconds: float = 0


def look_up_then_answer(prompt):
    if prompt.tools and not prompt.tool_results:
        call = (prompt.tools[0], {"order_id": "1042"})
        return Reply(tool_calls=[call], input_tokens=1200, cached_tokens=1024, output_tokens=80, reasoning_tokens=64)
    return Reply(ANSWER, input_tokens=1400, cached_tokens=1152, output_tokens=40)


class ModelServer(LocalServer):
    def __init__(self, script=look_up_then_answer):
        self.script = script
        self.prompts = []
        self.models = ["gpt-5-mini", "stand-in-large", "stand-in-small"]
        self.key = None  # Once it is set, any other gets 401.
        self.listings = []  # The headers of each request for the list of models.
        self._numbers = count(1)

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "sk-made-up-for-tests"}

    def answer_get(self, path, headers):
        self.listings.append(_lowered(headers))
        if path.partition("?")[0] not in ("/v1/models", "/v1/key"):
            return Answer(404)
        protocol = anthropic_messages if "anthropic-version" in headers else openai_chat
        if refusal := self._refusal(headers):
            return _error(protocol, refusal)
        return _json({"data": {"label": "stand-in"}} if path == "/v1/key" else protocol.models(self.models))

    def answer(self, path, headers, body):
        path = path.partition("?")[0]
        protocol = PROTOCOLS.get(path)
        if protocol is None:
            return Answer(404)
        request = json.loads(body)
        prompt = Prompt(request, protocol.tools(request), protocol.tool_results(request), path, _lowered(headers))
        self.prompts.append(prompt)
        reply = self._refusal(headers) or self.script(prompt)
        if reply.status != 200:
            return _error(protocol, reply)
        whole = protocol.response(request, reply, next(self._numbers))
        if request.get("stream"):
            events = list(protocol.stream(request, whole))
            return Answer(200, _paced(events, reply), {"Content-Type": "text/event-stream"})
        return _json(whole)

    def _refusal(self, headers):
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        return Reply(f"Incorrect API key provided: {given}", status=401) if self.key not in (None, given) else None


def in_turn(*replies):
    """A script that gives these replies in order, and the last one from then on."""
    waiting = list(replies)
    return lambda prompt: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def _paced(events, reply):
    """Half way is after the middle one of the events that carry content, so that some has always been sent."""
    content = [index for index, event in enumerate(events) if CONTENT_EVENT.search(event)] or [0]
    half_way = content[(len(content) - 1) // 2]
    for index, event in enumerate(events):
        yield event.encode()
        if reply.chunk_seconds:
            time.sleep(reply.chunk_seconds)
        if index != half_way:
            continue
        if reply.pause:
            reply.pause.wait(LONGEST_PAUSE_SECONDS)
        if reply.breaks == "drop":
            raise ConnectionResetError
        if reply.breaks == "end":
            return


def _lowered(headers):
    return {name.lower(): value for name, value in headers.items()}


def _error(protocol, reply):
    answer = _json(protocol.error(reply), reply.status)
    if reply.retry_after is not None:
        answer.headers["Retry-After"] = reply.retry_after
    return answer


def _json(value, status=200):
    return Answer(status, json.dumps(value).encode(), {"Content-Type": "application/json"})
