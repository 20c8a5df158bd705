"""`pilothouse.instrument`, and the part of it that `Pilothouse.instrument` shares."""

import logging
import threading
from collections.abc import Hashable, Iterable
from typing import TypedDict, Unpack

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased

from pilothouse.telemetry.exporter.cleaning import Cleaner
from pilothouse.telemetry.exporter.delivery import Send
from pilothouse.telemetry.exporter.lent import find_lender
from pilothouse.telemetry.exporter.lifecycle import installed, watch_process
from pilothouse.telemetry.exporter.processor import Instrumentation, Route
from pilothouse.telemetry.exporter.redaction import Redactor, Rule
from pilothouse.telemetry.exporter.remote import Remote

logger = logging.getLogger("pilothouse.instrument")

_installing = threading.Lock()


class Options(TypedDict, total=False):
    service: str | None
    environment: str | None
    release: str | None
    sample_rate: float
    redact: Rule | Iterable[Rule]
    redact_keys: str | Iterable[str]
    tracer_provider: trace.TracerProvider | None


def instrument(
    url: str = "http://127.0.0.1:4318",
    api_key: str | None = None,
    *,
    capture_bodies: bool = False,
    **options: Unpack[Options],
) -> Instrumentation:
    """Sends this process's OpenTelemetry spans to the console at `url`.

    Prompts, answers and tool results stay in the process unless `capture_bodies` is true. A second call with the
    same `url` replaces the first call's options. Inside a sandbox they go to the console that booted it.
    """
    lender = find_lender()
    remote = Remote(lender.url, lender.api_key) if lender else Remote(url, api_key)
    return attach(remote.endpoint, remote.send, capture_bodies=capture_bodies, **options)


def attach(
    destination: Hashable,
    send: Send,
    *,
    capture_bodies: bool,
    service: str | None = None,
    environment: str | None = None,
    release: str | None = None,
    sample_rate: float = 1.0,
    redact: Rule | Iterable[Rule] = (),
    redact_keys: str | Iterable[str] = (),
    tracer_provider: trace.TracerProvider | None = None,
) -> Instrumentation:
    if not 0 <= sample_rate <= 1:
        raise ValueError(f"sample_rate is the share of traces to keep, from 0 to 1, not {sample_rate}")
    if not isinstance(capture_bodies, bool):  # The text "false", read from the environment, would turn them on.
        raise TypeError(f"capture_bodies must be True or False, not {capture_bodies!r}")
    named = {"service.name": service, "deployment.environment.name": environment, "service.version": release}
    labels: dict[str, str | bool] = {key: value for key, value in named.items() if value}
    if not capture_bodies:
        labels["pilothouse.capture_bodies"] = False
    route = Route(send, TraceIdRatioBased(sample_rate), Cleaner(Redactor(redact, redact_keys), capture_bodies, labels))

    with _installing:
        provider = tracer_provider or _global_provider()
        if instrumentation := installed.get((provider, destination)):
            instrumentation.route, instrumentation.active = route, True
            return instrumentation
        instrumentation = installed[provider, destination] = Instrumentation(route)
        if hasattr(provider, "add_span_processor"):
            provider.add_span_processor(instrumentation)
        else:
            logger.warning("No traces will be sent: a %s takes no span processor.", type(provider).__name__)
        watch_process()
        return instrumentation


def _global_provider() -> trace.TracerProvider:
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
    return trace.get_tracer_provider()
