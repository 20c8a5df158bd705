"""OTLP over gRPC. Each call becomes the HTTP request that it stands for, so both pass the same checks and limits."""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.duration_pb2 import Duration
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from starlette.types import ASGIApp, Message, Scope

from pilothouse.core.errors import Misconfigured
from pilothouse.traces.admission import MAX_BODY

Context = grpc.aio.ServicerContext[bytes, bytes]

SERVICES = {
    "opentelemetry.proto.collector.trace.v1.TraceService": "/v1/traces",
    "opentelemetry.proto.collector.logs.v1.LogsService": "/v1/logs",
    "opentelemetry.proto.collector.metrics.v1.MetricsService": "/v1/metrics",
}
# Exporters send again on UNAVAILABLE, and on none of the others.
CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    429: grpc.StatusCode.UNAVAILABLE,
    503: grpc.StatusCode.UNAVAILABLE,
}
# gRPC gives a message whole, so ingest's bound on memory sees it only once it has been read.
READS_AT_ONCE = 4


class GrpcDoor:
    def __init__(self, console: ASGIApp, address: str) -> None:
        """Make it on the loop that serves the console."""
        self._console, self._reading = console, asyncio.Semaphore(READS_AT_ONCE)
        self._server = grpc.aio.server(
            options=[("grpc.max_receive_message_length", MAX_BODY), ("grpc.so_reuseport", 0)]
        )
        for service, path in SERVICES.items():
            # The same on the wire as a unary call, but the message is read only once the caller has been admitted.
            export: Any = grpc.stream_unary_rpc_method_handler(partial(self._export, path))
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": export})])
        try:
            self._server.add_insecure_port(address)
        except RuntimeError:
            raise Misconfigured(f"Cannot listen on {address}. Choose another --grpc-port.") from None

    async def open(self) -> None:
        await self._server.start()

    async def close(self, grace_seconds: float) -> None:
        await self._server.stop(grace_seconds)

    async def _export(self, path: str, _: object, context: Context) -> bytes:
        reply: dict[str, Any] = {}

        async def receive() -> Message:
            async with self._reading:
                body = await context.read()
            return {"type": "http.request", "body": body} if isinstance(body, bytes) else {"type": "http.disconnect"}

        async def send(message: Message) -> None:
            reply.update(message)

        await self._console(_as_http(path, context), receive, send)
        if reply["status"] != 200:
            await _refuse(context, reply["status"], dict(reply["headers"]), reply["body"])
        return bytes(reply["body"])


def _as_http(path: str, context: Context) -> Scope:
    metadata: Any = context.invocation_metadata() or ()
    sent = [(name.encode(), value.encode()) for name, value in metadata if isinstance(value, str)]
    # gRPC keeps the authority to itself. No page can speak it, which is what checking Host guards against.
    own = {b"host": b"localhost", b"content-type": b"application/x-protobuf", b"content-encoding": b"identity"}
    peer = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    headers = list((dict(sent) | own).items())
    return {
        "type": "http",
        "method": "POST",
        "path": path,
        "query_string": b"",
        "headers": headers,
        "client": (peer, 0),
    }


async def _refuse(context: Context, http_status: int, headers: dict[bytes, bytes], body: bytes) -> None:
    code = CODES.get(http_status, grpc.StatusCode.INTERNAL)
    is_status = headers.get(b"content-type") == b"application/x-protobuf"
    status = Status(code=code.value[0], message=Status.FromString(body).message if is_status else body.decode())
    trailers = []
    if wait := headers.get(b"retry-after"):
        retry, packed = RetryInfo(retry_delay=Duration(seconds=int(wait))), Packed()
        packed.Pack(retry)
        status.details.append(packed)
        trailers.append(("google.rpc.retryinfo-bin", retry.SerializeToString()))  # Where Python's exporter looks.
    await context.abort(code, status.message, (("grpc-status-details-bin", status.SerializeToString()), *trailers))
