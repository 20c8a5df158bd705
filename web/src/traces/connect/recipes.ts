export type Recipe = { value: string; label: string; steps: { text: string; code: string }[] };

const lines = (...parts: (string | null)[]) => parts.filter((part) => part !== null).join("\n");

const OTEL_PACKAGES = "opentelemetry-sdk opentelemetry-exporter-otlp-proto-http";

/** The variables that every OpenTelemetry SDK reads. */
export const environmentSnippet = (url: string, key: string | null): string =>
  lines(
    `export OTEL_EXPORTER_OTLP_ENDPOINT="${url}"`,
    "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    key && `export OTEL_EXPORTER_OTLP_HEADERS="Authorization=Bearer%20${key}"`,
    "export OTEL_SERVICE_NAME=my-agent",
    "export OTEL_BSP_SCHEDULE_DELAY=500",
  );

const pythonTracer = (url: string, key: string | null, ...imports: string[]) =>
  lines(
    "from opentelemetry import trace",
    "from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter",
    "from opentelemetry.sdk.resources import Resource",
    "from opentelemetry.sdk.trace import TracerProvider",
    "from opentelemetry.sdk.trace.export import BatchSpanProcessor",
    ...imports,
    "",
    key
      ? `exporter = OTLPSpanExporter(\n    "${url}/v1/traces",\n    headers={"Authorization": "Bearer ${key}"},\n)`
      : `exporter = OTLPSpanExporter("${url}/v1/traces")`,
    'provider = TracerProvider(resource=Resource.create({"service.name": "my-agent"}))',
    "provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=500))",
    "trace.set_tracer_provider(provider)",
    "",
  );

const node = (url: string, key: string | null) =>
  lines(
    'import { trace } from "@opentelemetry/api";',
    'import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";',
    'import { NodeSDK } from "@opentelemetry/sdk-node";',
    "",
    "const traceExporter = new OTLPTraceExporter({",
    `  url: "${url}/v1/traces",`,
    key && `  headers: { Authorization: "Bearer ${key}" },`,
    "});",
    'const sdk = new NodeSDK({ serviceName: "my-agent", traceExporter });',
    "sdk.start();",
    "",
    'trace.getTracer("my-agent").startSpan("hello").end(); // or run your agent',
    "await sdk.shutdown();",
  );

const curl = (url: string, key: string | null) =>
  lines(
    `curl "${url}/api/traces" \\`,
    key && `  -H "Authorization: Bearer ${key}" \\`,
    '  -H "Content-Type: application/json" -d @- <<JSON',
    '{"traces": [{',
    '  "trace_id": "$(printf %032x "$(date +%s)$$")",',
    '  "timestamp": "$(date -u +%Y-%m-%dT%H:%M:%SZ)",',
    '  "service_name": "my-agent",',
    '  "spans": [{',
    '    "span_id": "00000000000000a1", "name": "llm.generate", "type": "llm", "status": "OK",',
    '    "start_time": "$(date -u +%Y-%m-%dT%H:%M:%SZ)", "duration_ms": 840,',
    '    "tokens": {"input": 12, "output": 5},',
    '    "attributes": {',
    '      "llm.provider": "openai", "llm.model": "gpt-4o-mini",',
    '      "llm.prompt": "Is anyone at the wheel?", "llm.completion": "Aye, all is well."',
    "    }",
    "  }]",
    "}]}",
    "JSON",
  );

/** Ways to send a trace to the console at `url`. `key` is null when it needs none. */
export function recipes(url: string, key: string | null): Recipe[] {
  const install = (code: string) => ({ text: "Install the packages.", code });
  const atStart = (...code: string[]) => ({ text: "Run this as your program starts.", code: lines(...code) });
  return [
    {
      value: "environment",
      label: "Environment",
      steps: [
        {
          text: "If your app already uses OpenTelemetry, in any language, set these and start it again.",
          code: environmentSnippet(url, key),
        },
      ],
    },
    {
      value: "pydantic-ai",
      label: "pydantic-ai",
      steps: [
        install(`pip install pydantic-ai ${OTEL_PACKAGES}`),
        atStart(pythonTracer(url, key, "from pydantic_ai import Agent"), "Agent.instrument_all()"),
      ],
    },
    {
      value: "openai",
      label: "OpenAI",
      steps: [
        install(`pip install openai openinference-instrumentation-openai ${OTEL_PACKAGES}`),
        atStart(
          pythonTracer(url, key, "from openinference.instrumentation.openai import OpenAIInstrumentor"),
          "OpenAIInstrumentor().instrument()",
        ),
      ],
    },
    {
      value: "python",
      label: "pilothouse.instrument",
      steps: [
        {
          text: "Where Pilothouse is installed, one call sets up OpenTelemetry. Then turn on your library’s own instrumentation.",
          code: lines(
            "import pilothouse",
            "",
            `pilothouse.instrument("${url}",${key ? ` "${key}",` : ""} service="my-agent", capture_bodies=True)`,
          ),
        },
      ],
    },
    {
      value: "node",
      label: "Node",
      steps: [
        install("npm install @opentelemetry/api @opentelemetry/sdk-node @opentelemetry/exporter-trace-otlp-proto"),
        { text: "Start the SDK before your agent. This is an ES module.", code: node(url, key) },
      ],
    },
    {
      value: "curl",
      label: "curl",
      steps: [{ text: "Send one made-up model call, to see that the address works.", code: curl(url, key) }],
    },
  ];
}
