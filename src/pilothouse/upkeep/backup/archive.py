"""The backup file: a line that names the format, records, a length of zero, and the SHA-256 of all before it.

A record is its length and one zstd frame of MessagePack. Every later release must read this format.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import zstandard
from msgspec import Struct

from pilothouse.core.data_dir import written_whole
from pilothouse.core.errors import Invalid

_NAME = b"Pilothouse backup, format "
_FIRST_LINE = _NAME + b"1\n"
_LENGTH = struct.Struct(">I")
_DIGEST_BYTES = 32
_LARGEST_RECORD = 2**30


class Revisions(Struct):
    console: str
    # None if the trace store was never opened.
    traces: str | None


class Header(Struct, tag="header"):
    version: str
    began_at: datetime
    revisions: Revisions
    # They tell whether a key is the right one.
    salt: bytes
    proof: bytes
    secret_key: str | None = None


class Rows(Struct, tag="rows"):
    """A table's rows come together, after those of the tables that it refers to. Values are as SQLite has them."""

    table: str
    columns: list[str]
    rows: list[tuple[Any, ...]]


class File(Struct, tag="file"):
    path: str
    data: bytes


Record = Header | Rows | File
_decode = msgspec.msgpack.Decoder(Record).decode


class Damaged(Invalid):
    def __init__(self, how: str) -> None:
        super().__init__(f"The backup is damaged: {how}. Nothing was restored.")


def write_archive(path: Path, records: Iterable[Record]) -> None:
    compress, digest = zstandard.ZstdCompressor(level=1, write_checksum=True).compress, hashlib.sha256()
    with written_whole(path, ".pilothouse-backup-") as file:

        def write(data: bytes) -> None:
            digest.update(data)
            file.write(data)

        write(_FIRST_LINE)
        for record in records:
            if len(plain := msgspec.msgpack.encode(record)) > _LARGEST_RECORD:
                raise Invalid("A single row or file is over 1 GB, which a backup cannot hold.")
            write(_LENGTH.pack(len(frame := compress(plain))))
            write(frame)
        write(_LENGTH.pack(0))
        file.write(digest.digest())


def is_archive(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_NAME)) == _NAME


def read_archive(file: BinaryIO) -> tuple[Header, Iterator[Record]]:
    """Checks the whole file first."""
    if (first_line := file.readline(100)) != _FIRST_LINE:
        if first_line.startswith(_NAME) and first_line.endswith(b"\n"):
            raise Invalid("This backup is in the format of a newer Pilothouse. Upgrade Pilothouse to restore it.")
        raise Invalid("This file is not a Pilothouse backup.")
    digest, left = hashlib.sha256(first_line), os.fstat(file.fileno()).st_size - len(first_line) - _DIGEST_BYTES
    while left > 0 and (piece := file.read(min(left, 2**20))):
        digest.update(piece)
        left -= len(piece)
    if file.read() != digest.digest():
        raise Damaged("it is cut short, or its checksum does not match")
    file.seek(len(first_line))
    records = _records(file)
    if not isinstance(header := next(records, None), Header):
        raise Damaged("it has no header")
    return header, records


def _records(file: BinaryIO) -> Iterator[Record]:
    decompress = zstandard.ZstdDecompressor().decompress
    try:
        while length := _LENGTH.unpack(file.read(_LENGTH.size))[0]:
            frame = file.read(min(length, _LARGEST_RECORD))
            if not 0 <= zstandard.frame_content_size(frame) <= _LARGEST_RECORD:
                raise Damaged("a record is too large")
            yield _decode(decompress(frame))
    except (struct.error, zstandard.ZstdError, msgspec.DecodeError, RecursionError):
        raise Damaged("a record cannot be read") from None
