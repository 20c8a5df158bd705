"""A connection between two of the console's processes, encrypted with a key that only they can derive."""

import json
import os
import socket
import threading
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel

from pilothouse.access.master_key import MasterKey

T = TypeVar("T")

GREETING_SECONDS = 5
RANDOM_BYTES, TAG_BYTES = 16, 16
LARGEST_FRAME = 256 * 1024 * 1024
PIECE_BYTES = 256 * 1024


class Channel:
    """Making one proves that both ends have the secret key and mean the same holder. Each failure is an OSError."""

    def __init__(self, connection: socket.socket, key: MasterKey, holder_id: str, *, is_caller: bool) -> None:
        self._connection, self._is_caller = connection, is_caller
        self._sending = threading.Lock()
        self._sent = self._received = 0
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.settimeout(GREETING_SECONDS)
        # Each end adds to the key, so nothing that was recorded can be played again.
        connection.sendall(own := os.urandom(RANDOM_BYTES))
        other = self._read(RANDOM_BYTES)
        both = own + other if is_caller else other + own
        self._cipher = AESGCM(key.derive(f"sandbox holder {holder_id} {both.hex()}"))
        self.send_bytes(b"")
        self.receive_bytes(TAG_BYTES)

    def send(self, message: object) -> None:
        # JSON, as a file's name or a CLI's output may hold half of a surrogate pair.
        self.send_bytes(json.dumps(msgspec.to_builtins(message, enc_hook=dict)).encode())

    def receive(self, seconds: float) -> Any:
        self._connection.settimeout(seconds)
        return json.loads(self.receive_bytes())

    def send_bytes(self, data: bytes) -> None:
        with self._sending:
            sealed = self._cipher.encrypt(_nonce(self._is_caller, self._sent), data, None)
            self._sent += 1
            self._connection.sendall(len(sealed).to_bytes(4) + sealed)

    def receive_bytes(self, largest: int = LARGEST_FRAME) -> bytes:
        if (length := int.from_bytes(self._read(4))) > largest:
            raise ConnectionError("The frame is too large.")
        nonce, self._received = _nonce(not self._is_caller, self._received), self._received + 1
        try:
            return self._cipher.decrypt(nonce, self._read(length), None)
        except InvalidTag:
            raise ConnectionError("The other end is not this holder, or has another secret key.") from None

    def carry(self, plain: socket.socket) -> None:
        """Passes bytes both ways between this and `plain`, until either ends."""

        def outward() -> None:
            with suppress(OSError):
                while piece := plain.recv(PIECE_BYTES):
                    self.send_bytes(piece)
            _hang_up(self._connection)

        self._connection.settimeout(None)
        plain.settimeout(None)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        other_way = threading.Thread(target=outward, name="pilothouse-tunnel", daemon=True)
        other_way.start()
        with suppress(OSError):
            while True:
                plain.sendall(self.receive_bytes())
        _hang_up(plain)
        other_way.join()

    def close(self) -> None:
        self._connection.close()

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (piece := self._connection.recv(min(size - len(data), PIECE_BYTES))):
                raise ConnectionError("The other end has hung up.")
            data += piece
        return bytes(data)


def shaped(received: Any, shape: type[T]) -> T:
    return msgspec.convert(received, shape, dec_hook=_as_model)


def _as_model(shape: type[BaseModel], received: Any) -> BaseModel:
    return shape.model_validate(received)


def _nonce(is_from_caller: bool, number: int) -> bytes:
    return bytes([is_from_caller]) + number.to_bytes(11)


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
