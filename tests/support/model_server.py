"""A stand-in for a model provider. A script decides each reply, and a protocol module puts it on the wire."""

import json
from dataclasses import dataclass, field
from itertools import count

from tests.support import openai_chat, openai_responses
from tests.support.local_server import Answer, LocalServer

PROTOCOLS = {"/v1/chat/completions": openai_chat, "/v1/responses": openai_responses}
ANSWER = "Order 1042 left the depot today and arrives on Friday."


@dataclass
class Prompt:
    """What a script may want to know of a request, whatever its protocol."""

    body: dict
    tools: list
    tool_results: list


@dataclass
class Reply:
    text: str = ""
    tool_calls: list = field(default_factory=list)  # Of (name, arguments).
    input_tokens: int = 100
    cached_tokens: int = 0
    output_tokens: int = 10
    reasoning_tokens: int = 0
    status: int = 200


def look_up_then_answer(prompt):
    if prompt.tools and not prompt.tool_results:
        call = (prompt.tools[0], {"order_id": "1042"})
        return Reply(tool_calls=[call], input_tokens=1200, cached_tokens=1024, output_tokens=80, reasoning_tokens=64)
    return Reply(ANSWER, input_tokens=1400, cached_tokens=1152, output_tokens=40)


class ModelServer(LocalServer):
    def __init__(self, script=look_up_then_answer):
        self.script = script
        self.prompts = []
        self._numbers = count(1)

    @property
    def environment(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "sk-made-up-for-tests"}

    def answer(self, path, headers, body):
        protocol = PROTOCOLS.get(path)
        if protocol is None:
            return Answer(404)
        request = json.loads(body)
        prompt = Prompt(request, protocol.tools(request), protocol.tool_results(request))
        self.prompts.append(prompt)
        reply = self.script(prompt)
        if reply.status != 200:
            return _json(protocol.error(reply), reply.status)
        whole = protocol.response(request, reply, next(self._numbers))
        if request.get("stream"):
            return Answer(200, "".join(protocol.stream(request, whole)).encode(), {"Content-Type": "text/event-stream"})
        return _json(whole)


def _json(value, status=200):
    return Answer(status, json.dumps(value).encode(), {"Content-Type": "application/json"})
