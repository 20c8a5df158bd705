"""How spans lie on disk: whole, compressed, and with what a trace repeats stored once.

The spans of a trace that arrive together are a chunk. The chunks of one write share packs, which compress far better
than they would alone. A large span is cut into pieces at places that its content chooses, so the history that each
call sends again falls into the same pieces, in any dialect.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice, pairwise

import msgspec
import numpy as np
import zstandard
from msgspec import Struct
from xxhash import xxh3_64_intdigest

from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.spans import Attributes, Event, Origin, Span
from pilothouse.traces.store.helper import Helper

PACK_BYTES = 96_000
# Below these sizes, compression finds what repeats. It cannot see into earlier chunks, hence the second.
_CUT_ABOVE, _CUT_ABOVE_IN_LATER_CHUNKS = 4096, 768
_MEAN_PIECE, _LEAST_PIECE = 384, 96
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CUT_BELOW = np.uint64(2**64 // _MEAN_PIECE)
_SCAN_BYTES = 1 << 20


class _StoredSpan(Struct, array_like=True, gc=False):
    span_id: str
    parent_id: str | None
    name: str
    kind: int
    start_ns: int
    duration_ns: int
    status: int
    status_message: str
    origin: int
    remote_parent: bool
    # Apart from the content, since they differ each time that the same events are sent.
    event_times: list[int]
    # The content's bytes, or runs of the trace's pieces as first, end, first, end...
    content: bytes | list[int]


class _Chunk(Struct, array_like=True):
    origins: list[Origin]
    pieces: list[bytes]
    spans: list[_StoredSpan]


class ChunkFacts(Struct, array_like=True):
    """What a later write needs to know of a chunk, so that it never decodes a body."""

    facts: list[Facts]
    piece_hashes: list[int]
    text_hashes: list[int]


_Content = tuple[Attributes, list[tuple[str, Attributes]], list[Attributes], Attributes | None]

_encode = msgspec.msgpack.Encoder().encode
_decode_chunk = msgspec.msgpack.Decoder(_Chunk).decode
_decode_content = msgspec.msgpack.Decoder(_Content).decode
_decode_facts = msgspec.msgpack.Decoder(ChunkFacts).decode
_decode_pack = msgspec.msgpack.Decoder(dict[int, msgspec.Raw]).decode


def encode_chunk(spans: Iterable[Span], numbers: dict[int, int], is_first: bool) -> tuple[bytes, list[int]]:
    """The chunk's body, and the hashes of the pieces that it adds to the trace's `numbers`."""
    chunk = _Chunk([], [], [])
    origins: dict[int, int] = {}
    cut_above = _CUT_ABOVE if is_first else _CUT_ABOVE_IN_LATER_CHUNKS
    for span in spans:
        if (origin := origins.get(id(span.origin))) is None:
            origin = origins[id(span.origin)] = len(origins)
            chunk.origins.append(span.origin)
        events = span.events
        content = _encode(
            (span.attributes, [(e.name, e.attributes) for e in events] if events else (), span.links, span.implied)
        )
        chunk.spans.append(
            _StoredSpan(
                span.span_id,
                span.parent_id,
                span.name,
                span.kind,
                span.start_ns,
                span.end_ns - span.start_ns,
                span.status,
                span.status_message,
                origin,
                span.remote_parent,
                [event.time_ns for event in events] if events else [],
                _share_pieces(content, numbers, chunk.pieces) if len(content) > cut_above else content,
            )
        )
    return _encode(chunk), list(islice(reversed(numbers), len(chunk.pieces)))[::-1]


def _share_pieces(content: bytes, numbers: dict[int, int], new_pieces: list[bytes]) -> list[int]:
    runs: list[int] = []
    for start, end in pairwise([0, *_cuts(content), len(content)]):
        piece = content[start:end]
        count = len(numbers)
        number = numbers.setdefault(xxh3_64_intdigest(piece), count)
        if number == count:
            new_pieces.append(piece)
        if runs and runs[-1] == number:
            runs[-1] += 1
        else:
            runs += (number, number + 1)
    return runs


def _cuts(content: bytes) -> list[int]:
    """Wherever the next eight bytes hash to a low number."""
    windows = np.ndarray(len(content) - 7, "<u8", content, strides=1)
    places = np.concatenate(
        [
            np.flatnonzero(windows[at : at + _SCAN_BYTES] * _MIXER < _CUT_BELOW) + at
            for at in range(0, len(windows), _SCAN_BYTES)
        ]
    )
    cuts: list[int] = places[1:][places[1:] - places[:-1] >= _LEAST_PIECE].tolist()
    return cuts


def decode_chunks(trace_id: str, bodies: Iterable[bytes | msgspec.Raw]) -> list[list[Span]]:
    """The spans of each of a trace's chunks, which must come in order."""
    pieces: list[bytes] = []
    chunks = []
    for body in bodies:
        chunk = _decode_chunk(body)
        pieces += chunk.pieces
        chunks.append([_restored(trace_id, stored, chunk.origins, pieces) for stored in chunk.spans])
    return chunks


def _restored(trace_id: str, stored: _StoredSpan, origins: list[Origin], pieces: list[bytes]) -> Span:
    content = stored.content
    if isinstance(content, list):
        content = b"".join(b"".join(pieces[first:end]) for first, end in zip(content[::2], content[1::2], strict=True))
    attributes, events, links, implied = _decode_content(content)
    return Span(
        trace_id,
        stored.span_id,
        stored.parent_id,
        stored.name,
        stored.kind,
        stored.start_ns,
        stored.start_ns + stored.duration_ns,
        stored.status,
        stored.status_message,
        attributes,
        origins[stored.origin],
        [Event(name, time_ns, fields) for (name, fields), time_ns in zip(events, stored.event_times, strict=True)],
        links,
        stored.remote_parent,
        implied,
    )


class Packer:
    """For one write at a time."""

    def __init__(self) -> None:
        # Facts are mostly ids and hashes, on which entropy coding spends time for little.
        self._compress_quickly = zstandard.ZstdCompressor(level=-1).compress
        self._helper = Helper("pilothouse-pack")

    def pack(self, packs: Mapping[int, Mapping[int, bytes | msgspec.Raw]]) -> Callable[[], dict[int, bytes]]:
        """Compression needs no GIL, so it goes on beside the caller until they ask for the result."""
        plain = {
            pack_id: _encode({chunk_id: msgspec.Raw(body) for chunk_id, body in chunks.items()})
            for pack_id, chunks in packs.items()
        }

        def compress() -> dict[int, bytes]:
            compressor = zstandard.ZstdCompressor(level=3)
            return {pack_id: compressor.compress(body) for pack_id, body in plain.items()}

        return self._helper.submit(compress).result if len(plain) > 1 else compress

    def facts(self, facts: ChunkFacts) -> bytes:
        return self._compress_quickly(_encode(facts))

    def close(self) -> None:
        self._helper.close()


def unpack(pack: bytes) -> dict[int, msgspec.Raw]:
    """Chunk bodies by chunk id."""
    return _decode_pack(zstandard.decompress(pack))


def unpack_facts(stored: bytes) -> ChunkFacts:
    return _decode_facts(zstandard.decompress(stored))
