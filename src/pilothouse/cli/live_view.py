"""uvicorn's WebSockets, tuned for a live view."""

import asyncio
import socket
from contextlib import suppress

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

MOST_UNSENT_BYTES = 32 * 1024


class LiveViewProtocol(WebSocketsSansIOProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        # The kernel would queue megabytes of old frames for a slow viewer, who should get the newest instead.
        with suppress(AttributeError, OSError):  # Windows has no such option.
            transport.get_extra_info("socket").setsockopt(
                socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, MOST_UNSENT_BYTES
            )
