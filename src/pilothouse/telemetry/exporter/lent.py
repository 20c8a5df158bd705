"""Inside a sandbox, the console that booted it, as the `OTEL_*` variables that it lent describe it."""

import os
from typing import NamedTuple

from opentelemetry.util.re import parse_env_headers


class Lender(NamedTuple):
    url: str
    api_key: str
    # What marks a trace as this sandbox's.
    labels: dict[str, str]


def find_lender() -> Lender | None:
    pairs = (pair.partition("=") for pair in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(","))
    labels = {key: value for key, _, value in pairs if key in ("pilothouse.source", "pilothouse.sandbox_id")}
    url = os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    if not url or "pilothouse.sandbox_id" not in labels:
        return None
    headers = parse_env_headers(os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", ""))
    return Lender(url, headers.get("authorization", "").removeprefix("Bearer "), labels)
