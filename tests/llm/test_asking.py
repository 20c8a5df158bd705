"""The official SDKs against the stand-in, on every protocol."""

import asyncio
import re
import time

import pytest
from anthropic.types import RawMessageStreamEvent
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.tools import ToolDefinition

from pilothouse.llm import asking, clients
from pilothouse.llm.asking import ask_model
from pilothouse.llm.endpoints import Endpoint, base_url_for
from pilothouse.llm.failures import ModelFailure
from pilothouse.llm.messages import from_plain, to_plain
from pilothouse.llm.models import close_models, load, model_for, model_settings, request_parameters
from tests.support import anthropic_messages, openai_chat, openai_responses
from tests.support.local_server import Answer
from tests.support.model_server import ANSWER, ModelServer, Reply, in_turn

PROTOCOLS = {
    "chat": ("openai", "gpt-4o-mini", None, "/v1/chat/completions"),
    "responses": ("openai", "gpt-5-mini", "responses", "/v1/responses"),
    "anthropic": ("anthropic", "claude-sonnet-4-5", None, "/v1/messages"),
}
PROVIDERS = PROTOCOLS | {
    "openrouter": ("openrouter", "openai/gpt-4o-mini", None, "/v1/chat/completions"),
    "ollama": ("ollama", "qwen3:8b", None, "/v1/chat/completions"),
    "compatible": ("my-vllm", "some-model", None, "/v1/chat/completions"),
}
QUESTION = {"role": "user", "parts": [{"type": "text", "content": "Where is order 1042?"}]}
LOOK_UP = ToolDefinition(
    name="look_up", parameters_json_schema={"type": "object", "properties": {"order_id": {"type": "string"}}}
)
SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}, "required": ["verdict"]}


class Watcher:
    def __init__(self):
        self.pieces, self.retries = [], []

    def text(self, piece):
        self.pieces.append(piece)

    def retrying(self, failure, seconds):
        self.retries.append((failure.code, seconds, "".join(self.pieces)))
        self.pieces = []


def ask(server, kind, messages=(QUESTION,), *, tools=(), watcher=None, key="sk-made-up", response_format=None, times=1):
    provider, name, api, _ = PROVIDERS[kind]
    endpoint = Endpoint(provider, base_url_for(provider, f"{server.url}/v1"), key)
    load(endpoint, api)

    async def call():
        try:
            for _ in range(times):
                response = await ask_model(
                    model_for(endpoint, name, api),
                    from_plain(messages, "Be brief."),
                    model_settings({"max_tokens": 321, "temperature": None}),
                    request_parameters(tools, response_format or {}),
                    watcher,
                )
            return response
        finally:
            await close_models()

    return asyncio.run(call())


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(asking, "FIRST_WAIT_SECONDS", 0.001)


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_tool_call_and_then_a_streamed_answer(model, kind):
    [turn] = to_plain([ask(model, kind, tools=[LOOK_UP])])
    [call] = turn["parts"]
    assert (call["name"], call["arguments"]) == ("look_up", {"order_id": "1042"})

    result = {"type": "tool_call_response", "id": call["id"], "name": "look_up", "response": "shipped"}
    watcher = Watcher()
    response = ask(model, kind, [QUESTION, turn, {"role": "tool", "parts": [result]}], tools=[LOOK_UP], watcher=watcher)

    assert len(watcher.pieces) > 5
    assert "".join(watcher.pieces) == response.text == ANSWER
    usage = response.usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.output_tokens) == (1400, 1152, 40)
    prompt = model.prompts[-1]
    assert (prompt.path, prompt.tool_results) == (PROVIDERS[kind][3], ["shipped"])
    assert "Be brief." in str(prompt.body)
    assert 321 in prompt.body.values()


@pytest.mark.parametrize("kind", PROVIDERS)
@pytest.mark.parametrize("how", ["drop", "end"])
def test_a_stream_that_breaks_half_way_is_asked_for_again(model, kind, how):
    model.script = in_turn(Reply(ANSWER, breaks=how), Reply(ANSWER))
    watcher = Watcher()
    assert ask(model, kind, watcher=watcher).text == "".join(watcher.pieces) == ANSWER
    [(code, _, void)] = watcher.retries
    assert code == "stream_broken"
    assert 0 < len(void) < len(ANSWER)


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_an_answer_that_reaches_the_token_limit_is_no_broken_stream(model, kind):
    model.script = in_turn(Reply("It left the", truncated=True))
    assert ask(model, kind).finish_reason == "length"
    assert len(model.prompts) == 1


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_retry_after_is_waited_out(model, kind):
    times = []
    script = in_turn(Reply("Slow down.", status=429, retry_after=0.2), Reply(ANSWER))
    model.script = lambda prompt: times.append(time.monotonic()) or script(prompt)
    watcher = Watcher()
    assert ask(model, kind, watcher=watcher).text == ANSWER
    assert watcher.retries == [("rate_limited", 0.2, "")]
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize("kind", PROTOCOLS)
@pytest.mark.parametrize(
    ("reply", "code", "advice", "requests"),
    [
        (Reply("Bad key.", status=401), "invalid_credentials", "Replace it under Settings", 1),
        (Reply("No such model.", status=404), "unknown_model", "Choose another model", 1),
        (Reply("Pay up.", status=402), "no_credit", "Add credit", 1),
        (Reply("Over the maximum context length.", status=400), "context_too_long", "new conversation", 1),
        (Reply("top_p is not supported.", status=400), "request_rejected", "settings", 1),
        (Reply("Oops.", status=503), "provider_unavailable", "Try again later", 4),
        (Reply("Later.", status=429, retry_after=3600), "rate_limited", "3600 seconds", 1),
    ],
    ids=lambda value: value.status if isinstance(value, Reply) else "",
)
def test_a_failure_says_what_to_change(model, kind, reply, code, advice, requests):
    model.script = in_turn(reply)
    with pytest.raises(ModelFailure, match=advice) as caught:
        ask(model, kind)
    assert (caught.value.code, caught.value.status, len(model.prompts)) == (code, reply.status, requests)
    assert reply.text in caught.value.message


@pytest.mark.parametrize("kind", PROTOCOLS)
@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("text/html", b"<html>Sign in</html>"),
        ("text/event-stream", b""),
        ("text/event-stream", b"event: message_start\ndata: {oops\n\n"),
        ("text/event-stream", b"event: message_start\ndata: [1]\n\n"),
        ("text/event-stream", b'event: error\ndata: {"type": "error", "error": {"message": "Oops."}}\n\n'),
    ],
    ids=["page", "empty", "no-json", "no-object", "error"],
)
def test_a_reply_that_is_no_models_is_a_failure_with_advice(model, kind, media_type, body):
    model.answer = lambda *request: Answer(200, body, {"Content-Type": media_type})
    with pytest.raises(ModelFailure, match="Try again"):
        ask(model, kind)


def test_a_used_up_quota_is_not_retried_though_it_comes_as_429(model):
    model.script = in_turn(Reply("You exceeded your current quota.", status=429, error_code="insufficient_quota"))
    with pytest.raises(ModelFailure, match="out of credit"):
        ask(model, "chat")
    assert len(model.prompts) == 1


def test_ollama_that_is_not_running_or_lacks_the_model():
    with ModelServer(in_turn(Reply(status=404))) as server, pytest.raises(ModelFailure, match="ollama pull qwen3:8b"):
        ask(server, "ollama")
    with pytest.raises(ModelFailure, match="ollama serve"):
        ask(server, "ollama")


@pytest.mark.parametrize("kind", PROVIDERS)
def test_nothing_from_the_environment_goes_to_a_saved_host(model, kind, monkeypatch):
    for prefix in ("OPENAI", "ANTHROPIC", "OPENROUTER", "OLLAMA"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{prefix}_{name}", "from-the-environment")
        headers = "X-Gateway: from-the-environment\nAuthorization: Bearer from-the-environment"
        monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", headers)
    ask(model, kind, key=None)
    assert "from-the-environment" not in str(model.prompts)


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_calls_share_a_connection(model, kind):
    ask(model, kind, times=3)
    assert len(model.connections) == 1


@pytest.mark.parametrize("kind", ["responses", "anthropic"])
def test_signed_reasoning_goes_back_to_its_provider(model, kind):
    model.script = in_turn(Reply(ANSWER, reasoning="Check the depot."))
    [turn] = to_plain([ask(model, kind)])
    assert [part["content"] for part in turn["parts"]] == ["Check the depot.", ANSWER]
    ask(model, kind, [QUESTION, turn, QUESTION])
    assert "signed-1" in str(model.prompts[-1].body)


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_response_format_reaches_the_model(model, kind):
    ask(model, kind, response_format={"type": "json_schema", "json_schema": {"name": "result", "schema": SCHEMA}})
    ask(model, kind, response_format={"type": "json_object"})
    assert "verdict" in str(model.prompts[0].body)
    assert "json" in str(model.prompts[1].body).lower()
    assert '"additionalProperties": false' not in str(model.prompts[1].body)


def test_a_model_that_cannot_stream_answers_whole_and_its_own_errors_pass_through():
    def answer(messages, info):
        if len(messages) > 1:
            raise KeyError("mine")
        return ModelResponse([TextPart("Whole.")])

    def call(*messages):
        return asyncio.run(ask_model(FunctionModel(answer), from_plain(messages), {}, request_parameters([], {}), seen))

    seen = Watcher()
    turn = to_plain([call(QUESTION)])[0]
    assert seen.pieces == ["Whole."]
    with pytest.raises(KeyError):
        call(QUESTION, turn, QUESTION)


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_long_history_goes_out_as_the_sdk_would_send_it(model, kind, monkeypatch):
    call = {"type": "tool_call", "id": "call_1", "name": "look_up", "arguments": {"order_id": "1042"}}
    result = {"type": "tool_call_response", "id": "call_1", "name": "look_up", "response": {"late": None}}
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "iVBORw0K"}
    said = {"role": "assistant", "parts": [{"type": "text", "content": "On its way."}]}
    history = [QUESTION, {"role": "assistant", "parts": [call]}, {"role": "tool", "parts": [result]}, said]
    history += [QUESTION, said] * 5 + [{"role": "user", "parts": [image]}]
    ask(model, kind, history, tools=[LOOK_UP])
    monkeypatch.setattr(clients, "SHORT_HISTORY", 1000)
    ask(model, kind, history, tools=[LOOK_UP])
    assert model.prompts[0].body == model.prompts[1].body
    assert to_plain(from_plain(history)) == history


@pytest.mark.parametrize(
    ("protocol", "event_type"),
    [
        (openai_chat, ChatCompletionChunk),
        (openai_responses, ResponseStreamEvent),
        (anthropic_messages, RawMessageStreamEvent),
    ],
    ids=PROTOCOLS,
)
def test_the_stand_ins_events_fit_the_sdks_types(protocol, event_type):
    request = {"model": "any", "stream_options": {"include_usage": True}}
    whole = protocol.response(request, Reply(ANSWER, [("look_up", {"order_id": "1042"})], reasoning="Hm."), 1)
    events = [event.partition("data: ")[2] for event in protocol.stream(request, whole)]
    adapter = TypeAdapter(event_type)
    assert (
        len([adapter.validate_json(event) for event in events if not re.match(r'\[DONE|\{"type": "ping', event)]) > 10
    )
