"""A tool loop on the plain OpenAI client that knows nothing of Pilothouse. Argument: the instrumentation to use."""

import json
import sys

from openai import OpenAI
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
logs = LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))

if sys.argv[1] == "openinference":
    from openinference.instrumentation.openai import OpenAIInstrumentor
else:
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

OpenAIInstrumentor().instrument(logger_provider=logs)

schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "lookup_order", "parameters": schema}}]
messages = [
    {"role": "system", "content": "Look orders up before you answer."},
    {"role": "user", "content": "Where is my order 1042?"},
]
client = OpenAI()

with trace.get_tracer("shop").start_as_current_span("answer_customer"):
    while True:
        reply = client.chat.completions.create(model="gpt-5-mini", messages=messages, tools=tools).choices[0].message
        if not reply.tool_calls:
            break
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            order = {**json.loads(call.function.arguments), "status": "shipped"}
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(order)})
