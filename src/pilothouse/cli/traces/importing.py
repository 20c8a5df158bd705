"""Sends a file of traces in requests that a console takes, however large the file."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pilothouse.cli.client import Client, patiently
from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.inputs import read_input

# A format's list, and the path that takes it.
PATHS = {"resourceSpans": "/v1/traces", "traces": "/api/traces"}
BATCH_BYTES = 4_000_000
_NEXT_DOCUMENT = re.compile(r"\S")

Batch = tuple[str, bytes]


def read_batches(file: Path) -> tuple[list[Batch], int]:
    """With how many traces they hold. The whole file is read first, so that one that breaks off sends nothing."""
    batches: list[Batch] = []
    ids: set[str] = set()
    try:
        content = read_input(file)
        for document in _documents(content.decode(json.detect_encoding(content))):
            name = next((name for name in PATHS if isinstance(document, dict) and name in document), None)
            if name is None or not isinstance(document[name], list):
                raise BadCommand(f"{file} has no `resourceSpans` or `traces` list. Give a file from `traces export`.")
            ids.update(_trace_ids(document[name]))
            batches += [(PATHS[name], body) for body in _bodies(document, name)]
    except (ValueError, RecursionError) as error:
        raise BadCommand(f"{file} is not JSON: {error}.") from None
    if not batches:
        raise BadCommand(f"{file} holds no traces.")
    return batches, len(ids)


def send(client: Client, batches: list[Batch]) -> tuple[int, str | None]:
    """Gives how many spans or traces the console left out, and the first reason."""
    rejected, reason = 0, None
    for number, (path, body) in enumerate(batches):
        try:
            reply = patiently(partial(client.request, "POST", path, body), attempts=4)
        except CommandError as error:
            if number:
                error.message += " Part of the file is stored. Importing it again stores nothing twice."
            raise
        receipt = client.json_of(reply) if reply.content.strip(b"{}") else {}
        left_out = receipt.get("partialSuccess", {})
        rejected += int(left_out.get("rejectedSpans") or receipt.get("rejected") or 0)
        reason = reason or left_out.get("errorMessage") or receipt.get("reason")
    return rejected, reason


def _documents(text: str) -> Iterator[Any]:
    """One, or one on each line as an OpenTelemetry Collector writes them."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT_DOCUMENT.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _trace_ids(records: Any) -> Iterator[str]:
    """The console is the judge of a record of another shape."""
    for record in records if isinstance(records, list) else ():
        if isinstance(record, dict):
            id = record.get("traceId") or record.get("trace_id")
            yield from [str(id)] if id else _trace_ids(record.get("scopeSpans") or record.get("spans"))


def _bodies(document: dict[str, Any], name: str) -> Iterator[bytes]:
    items = [json.dumps(item, separators=(",", ":")) for item in document.pop(name)]
    opening = json.dumps(document | {name: []}).removesuffix("]}")
    first, size = 0, 0
    for end, item in enumerate(items, 1):
        size += len(item)
        if end == len(items) or size + len(items[end]) > BATCH_BYTES:
            yield f"{opening}{','.join(items[first:end])}]}}".encode()
            first, size = end, 0
