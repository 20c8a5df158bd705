"""`console.instrument()`: the exporter, with the console's own ingest in place of HTTP."""

import os
import threading
from collections.abc import Callable

from pilothouse.access.platform import Platform
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.errors import Misconfigured, Overloaded, RateLimited, TooLarge
from pilothouse.telemetry.exporter.delivery import RequestTooLarge, TryLater
from pilothouse.telemetry.exporter.instrument import Options, attach
from pilothouse.telemetry.exporter.processor import Instrumentation
from pilothouse.traces.feature import Traces
from pilothouse.traces.ingest import ingest_otlp

# A fork in the middle of a write would leave the child with locks that nobody releases.
_storing = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_storing.acquire, after_in_parent=_storing.release, after_in_child=_storing.release)


def instrument_directly(
    platform: Platform, traces: Callable[[], Traces], tenant: str | None, capture_bodies: bool, options: Options
) -> Instrumentation:
    """`traces` is called for each batch, since a forked worker opens a store of its own."""
    if platform.settings.multi_tenant != (tenant is not None):
        raise Misconfigured("Give instrument() a tenant on a multi-tenant console, and on no other.")
    caller = platform.own_caller(DEFAULT_TENANT if tenant is None else tenant)

    def send(body: bytes) -> None:
        try:
            with _storing:
                ingest_otlp(traces(), caller, body)
        except TooLarge:
            raise RequestTooLarge from None
        except (Overloaded, RateLimited) as refusal:
            raise TryLater(refusal.message, after=refusal.retry_after or 1) from None

    return attach(id(platform), send, capture_bodies=capture_bodies, **options)
