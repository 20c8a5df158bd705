"""A pydantic-ai agent that knows nothing of Pilothouse. Arguments: the model, and `stream` or `whole`."""

import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
Agent.instrument_all()
agent = Agent(sys.argv[1], name="support_desk", instructions="Look orders up before you answer.")


@agent.tool_plain
def lookup_order(order_id: str) -> dict[str, str]:
    """Find an order."""
    return {"order_id": order_id, "status": "shipped"}


if sys.argv[2] == "stream":
    agent.run_stream_sync("Where is my order 1042?").get_output()
else:
    agent.run_sync("Where is my order 1042?")
