"""Request bodies that arrive compressed."""

import zlib
from collections.abc import Iterator

from starlette.requests import Request

from pilothouse.core.errors import BadRequest, UnsupportedMedia

_READ_STEP = 1 << 16
_INFLATE_STEP = 1 << 20
# Either header: gzip's or zlib's.
_ANY_HEADER = 32 + zlib.MAX_WBITS


def is_compressed(request: Request) -> bool:
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise UnsupportedMedia(f"Content-Encoding {encoding[:40]!r} is not supported. Send gzip or no encoding.")
    return encoding != "identity"


def inflated(body: bytes, limit: int) -> Iterator[bytes]:
    """In parts. It stops one byte past the limit, which is how the caller can tell that there was more."""
    room = limit + 1
    inflater = zlib.decompressobj(_ANY_HEADER)
    try:
        for at in range(0, len(body), _READ_STEP):
            rest = body[at : at + _READ_STEP]
            while rest:
                if inflater.eof:  # A gzip body may be several members end to end.
                    inflater = zlib.decompressobj(_ANY_HEADER)
                yield (part := inflater.decompress(rest, min(room, _INFLATE_STEP)))
                if not (room := room - len(part)):
                    return
                rest = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        yield inflater.flush()
    except zlib.error as error:
        raise BadRequest(f"The body is not the gzip that Content-Encoding says it is: {error}.") from None
    if body and not inflater.eof:
        raise BadRequest("The gzip body is cut off.")
