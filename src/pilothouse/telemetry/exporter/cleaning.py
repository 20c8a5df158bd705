"""Makes the copy of a span that we send. The host's own exporters still see the original."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.trace import Link, Status

from pilothouse.telemetry.exporter.bodies import is_body
from pilothouse.telemetry.exporter.redaction import Redactor

INT64 = range(-(2**63), 2**63)


@dataclass(frozen=True)
class Cleaner:
    redactor: Redactor
    capture_bodies: bool
    labels: Mapping[str, str | bool]

    def clean(self, spans: list[ReadableSpan]) -> list[ReadableSpan]:
        originals = {id(span.resource): span.resource for span in spans}
        resources = {
            identity: Resource({**self._attributes(resource.attributes), **self.labels})
            for identity, resource in originals.items()
        }
        return [self._copy(span, resources[id(span.resource)]) for span in spans]

    def _copy(self, span: ReadableSpan, resource: Resource) -> ReadableSpan:
        text, cause = self.redactor.text, span.status.description
        return ReadableSpan(
            name=text(span.name),
            context=span.context,
            parent=span.parent,
            resource=resource,
            attributes=self._attributes(span.attributes),
            events=[
                Event(text(event.name), kept, event.timestamp)
                for event in span.events
                if (kept := self._attributes(event.attributes, event.name)) or not event.attributes
            ],
            links=[Link(link.context, self._attributes(link.attributes)) for link in span.links],
            kind=span.kind,
            status=Status(span.status.status_code, text(cause) if cause else None),
            start_time=span.start_time,
            end_time=span.end_time,
            instrumentation_scope=span.instrumentation_scope,
        )

    def _attributes(self, attributes: Mapping[str, Any] | None, event: str | None = None) -> dict[str, Any]:
        return {
            key: self.redactor.attribute(key, str(value) if type(value) is int and value not in INT64 else value)
            for key, value in (attributes or {}).items()
            if self.capture_bodies or not is_body(key, value, event=event)
        }
