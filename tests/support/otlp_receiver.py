"""Keeps exactly what an exporter puts on the wire, and can refuse it as a console or a proxy would."""

import gzip

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.local_server import Answer, LocalServer


class OtlpReceiver(LocalServer):
    def __init__(self):
        self.bodies = []
        self.calls = []
        self.refusals = []
        self.limit = 64 * 2**20

    def answer(self, path, headers, body):
        self.calls.append((path, headers))
        if self.refusals:
            return self.refusals.pop(0)
        body = gzip.decompress(body)
        if len(body) > self.limit:
            return Answer(413)
        self.bodies.append(body)
        return Answer()

    @property
    def resource_spans(self):
        return [group for body in self.bodies for group in ExportTraceServiceRequest.FromString(body).resource_spans]

    @property
    def spans(self):
        return [span for group in self.resource_spans for scope in group.scope_spans for span in scope.spans]

    @property
    def names(self):
        return sorted(span.name for span in self.spans)


def attributes(holder):
    return {pair.key: plain(pair.value) for pair in holder.attributes}


def plain(value):
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [plain(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return {pair.key: plain(pair.value) for pair in value.kvlist_value.values}
    return kind and getattr(value, kind)
