"""An SMTP server that takes any message from anyone, keeps the newest in a folder, and forwards none.

It runs as a script, on a socket that it is handed, and outlives the console. So it imports nothing of ours.
"""

from __future__ import annotations

import select
import socket
import sys
import time
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from aiosmtpd.smtp import Envelope

LARGEST_MESSAGE = 25 * 2**20
MOST_MESSAGES, MOST_BYTES = 500, 100 * 2**20
# A file begins with one for each recipient, blind ones too, and then has its Return-Path.
RECIPIENT = b"Delivered-To: "


def newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.eml"), reverse=True)


class Keeper:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def handle_DATA(self, server: object, session: object, envelope: Envelope) -> str:
        lines = [RECIPIENT + each.encode(errors="replace") for each in envelope.rcpt_tos]
        lines.append(f"Return-Path: <{envelope.mail_from}>".encode(errors="replace"))
        earlier = newest_first(self._folder)
        # The clock may be set back.
        number = max([time.time_ns(), *(int(path.stem) + 1 for path in earlier[:1] if path.stem.isdigit())])
        draft = self._folder / "draft"
        size = draft.write_bytes(b"\r\n".join([*lines, envelope.original_content or b""]))
        draft.replace(self._folder / f"{number:020}.eml")
        for count, path in enumerate(earlier, 2):
            size += path.stat().st_size
            if count > MOST_MESSAGES or size > MOST_BYTES:
                path.unlink()
        return "250 OK"


def serve(listener: socket.socket, folder: Path) -> None:
    select.select([listener], [], [])  # Most sandboxes send no mail, and so never pay for the imports.
    import asyncio

    from aiosmtpd.smtp import SMTP, AuthResult

    class Lenient(SMTP):
        line_length_limit = 2**20

    def converse() -> SMTP:
        return Lenient(
            Keeper(folder),
            hostname="sandbox",
            data_size_limit=LARGEST_MESSAGE,
            enable_SMTPUTF8=True,
            auth_require_tls=False,
            authenticator=lambda *_: AuthResult(success=True),
        )

    async def forever() -> None:
        server = await asyncio.get_running_loop().create_server(converse, sock=listener)
        await server.serve_forever()

    asyncio.run(forever())


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
