"""Keeps a conversation out of the host's traces and logs."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from opentelemetry import context

from pilothouse.runs.own_spans import under_span

_is_private = ContextVar("pilothouse_assistant", default=False)

# At the debug level, Anthropic's SDK logs the whole of each request.
logging.getLogger("anthropic._base_client").addFilter(lambda _: not _is_private.get())


@contextmanager
def unobserved() -> Iterator[None]:
    """An instrumentation that heeds the context makes no span, and a sampler that follows the parent drops the rest."""
    private = _is_private.set(True)
    suppressed = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
    try:
        with under_span(secrets.token_hex(16), secrets.token_hex(8), sampled=False):
            yield
    finally:
        context.detach(suppressed)
        _is_private.reset(private)
