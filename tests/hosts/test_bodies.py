"""The switch for message bodies, in each dialect."""

import json

import pytest

from tests.support.otlp_receiver import attributes

SAID = "my private question"
BODY_KEYS = {
    "genai": "gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.tool.call.arguments "
    "gen_ai.tool.call.result gen_ai.a_key_from_a_later_version",
    "pydantic-ai": "pydantic_ai.all_messages final_result tool_arguments tool_response events model_request_parameters",
    "openinference": "input.value output.value llm.input_messages.0.message.content llm.prompts "
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments llm.prompt_template.variables "
    "llm.input_messages.1.message.contents.0.message_content.image.image.url llm.invocation_parameters "
    "retrieval.documents.0.document.content embedding.embeddings.0.embedding.text reranker.query",
    "openllmetry": "gen_ai.prompt.0.content gen_ai.completion.0.tool_calls.0.arguments traceloop.entity.input "
    "traceloop.entity.output traceloop.association.properties.question",
    "vercel": "ai.prompt ai.prompt.messages ai.response.text ai.response.toolCalls ai.toolCall.args ai.toolCall.result",
    "langfuse": "langfuse.observation.input langfuse.observation.output langfuse.trace.input langfuse.trace.output",
    "litellm": "llm.openai.messages llm.openai.choices llm.anthropic.system "
    "gen_ai.completion.0.function_call.arguments",
    "native": "prompt.input.messages llm.prompt llm.output.message llm.completion tool.input.args tool.output.result",
}
FACTS = {
    "gen_ai.operation.name": "chat",
    "gen_ai.agent.name": "Support",
    "gen_ai.request.model": "gpt-5-mini",
    "gen_ai.tool.name": "lookup_order",
    "gen_ai.conversation.id": "c-1",
    "gen_ai.usage.input_tokens": 12,
    "llm.model_name": "gpt-5-mini",
    "llm.token_count.prompt": 12,
    "llm.openai.usage": "{'prompt_tokens': 12}",
    "openinference.span.kind": "LLM",
    "ai.telemetry.functionId": "support",
    "langfuse.observation.usage_details": json.dumps({"input": 12}),
    "user.id": "customer-5",
    "http.route": "/ask",
}


@pytest.mark.parametrize("dialect", BODY_KEYS)
def test_bodies_stay_in_the_process_by_default(dialect, sent_attributes):
    assert sent_attributes(FACTS | dict.fromkeys(BODY_KEYS[dialect].split(), SAID)) == FACTS


def test_bodies_are_sent_when_asked_for(sent_attributes):
    everything = FACTS | dict.fromkeys(" ".join(BODY_KEYS.values()).split(), SAID)
    assert sent_attributes(everything, capture_bodies=True) == everything


def test_events_lose_their_bodies_and_exceptions_keep_their_cause(instrument, tracer, receiver):
    sending = instrument()
    with tracer.start_as_current_span("chat") as span:
        span.add_event("gen_ai.user.message", {"content": SAID})
        span.add_event("gen_ai.choice", {"message": SAID, "tool.result": SAID, "finish_reason": "stop"})
        span.add_event("gen_ai.client.inference.operation.details", {"gen_ai.input.messages": SAID})
        span.add_event("new_token", {"text": [SAID]})
        span.record_exception(TimeoutError("timed out"))
    sending.flush()

    assert SAID.encode() not in b"".join(receiver.bodies)
    events = {event.name: attributes(event) for event in receiver.spans[0].events}
    assert list(events) == ["exception"]
    assert events["exception"]["exception.message"] == "timed out"
