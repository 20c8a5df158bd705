"""The switch that makes each library send its messages."""

from typing import NamedTuple

from pilothouse.telemetry.spans import Origin


class CaptureHint(NamedTuple):
    library: str
    switch: str
    note: str


_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
_OFFICIAL = CaptureHint(
    "OpenTelemetry's GenAI instrumentation",
    f"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental {_CAPTURE}=span_only",
    "It leaves messages out by default. Set both variables where the agent runs.",
)
# By a part of the instrumentation scope's name; the first match wins.
_HINTS = {
    "pydantic-ai": CaptureHint(
        "Pydantic AI",
        "InstrumentationSettings(include_content=True)",
        "Messages are on by default, so these settings or the exporter have turned them off.",
    ),
    "openinference": CaptureHint(
        "OpenInference",
        "OPENINFERENCE_HIDE_INPUTS=false OPENINFERENCE_HIDE_OUTPUTS=false",
        "Check the OPENINFERENCE_HIDE_* variables and any TraceConfig given to the instrumentor.",
    ),
    "_v2": _OFFICIAL,
    "opentelemetry.util.genai": _OFFICIAL,
    "opentelemetry.instrumentation.genai.": _OFFICIAL,
    "google_genai": _OFFICIAL,
    "gcp.vertex.agent": CaptureHint(
        "Google ADK",
        f"{_CAPTURE}=span_only",
        "Older versions send messages unless ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS is false.",
    ),
    "botocore": CaptureHint(
        "OpenTelemetry's botocore instrumentation",
        f"{_CAPTURE}=true",
        "It sends messages as log records, so export logs to this console too.",
    ),
    "opentelemetry.instrumentation.": CaptureHint(
        "OpenLLMetry",
        "TRACELOOP_TRACE_CONTENT=true",
        "Messages are on by default, so this variable has turned them off.",
    ),
    "litellm": CaptureHint(
        "LiteLLM",
        f"{_CAPTURE}=span_only",
        "Also check that litellm.turn_off_message_logging is not set.",
    ),
    "langfuse": CaptureHint(
        "Langfuse",
        "LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED=true",
        "Also check for capture_input=False or capture_output=False on @observe.",
    ),
    "com.anthropic.sdk": CaptureHint(
        "The Anthropic SDK",
        "pip install openinference-instrumentation-anthropic",
        "These spans come from the SDK itself. An instrumentor beside it adds the messages, and calls count once.",
    ),
}
_VERCEL = CaptureHint(
    "The Vercel AI SDK",
    "experimental_telemetry: { isEnabled: true, recordInputs: true, recordOutputs: true }",
    "Pass this to generateText or streamText.",
)
_OURS = CaptureHint(
    "pilothouse.instrument",
    "pilothouse.instrument(url, api_key, capture_bodies=True)",
    "Message bodies stay in the agent's process unless this is set.",
)
_NATIVE = CaptureHint(
    "The native format",
    '"attributes": {"prompt.input.messages": "[...]", "llm.output.message": "..."}',
    "Send these attributes. Reporters often call the switch capture_bodies.",
)


def capture_hint(origin: Origin, native: bool) -> CaptureHint:
    if origin.resource.get("pilothouse.capture_bodies") is False:
        return _OURS
    if native:
        return _NATIVE
    if origin.scope in ("ai", "gen_ai"):
        return _VERCEL
    unknown = CaptureHint(
        origin.scope or "This library",
        f"{_CAPTURE}=true",
        "Most libraries obey this variable. Messages are read from gen_ai.input.messages and gen_ai.output.messages.",
    )
    return next((hint for part, hint in _HINTS.items() if part in origin.scope), unknown)
