"""AES-GCM in an envelope: each value has a key of its own, which lies before it, sealed under the vault's.

So a rotation changes only that head, and need not know what the value is bound to.
"""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES, _KEY_BYTES, _TAG_BYTES = 12, 32, 16
_HEAD_BYTES = _NONCE_BYTES + _KEY_BYTES + _TAG_BYTES
_ONLY_NONCE = bytes(_NONCE_BYTES)  # A value's own key encrypts nothing else.


def seal(key: bytes, data: bytes, bound_to: bytes) -> bytes:
    own_key = os.urandom(_KEY_BYTES)
    return _head(key, own_key) + _cipher(own_key).encrypt(_ONLY_NONCE, data, bound_to)


def own_key_of(sealed: bytes, keys: Iterable[bytes]) -> bytes | None:
    """None if it was sealed under none of them."""
    from cryptography.exceptions import InvalidTag

    for key in keys:
        try:
            return _cipher(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:_HEAD_BYTES], None)
        except InvalidTag:
            continue
    return None


def unseal(own_key: bytes, sealed: bytes, bound_to: bytes) -> bytes:
    return _cipher(own_key).decrypt(_ONLY_NONCE, sealed[_HEAD_BYTES:], bound_to)


def reseal(own_key: bytes, sealed: bytes, new_key: bytes) -> bytes:
    return _head(new_key, own_key) + sealed[_HEAD_BYTES:]


def _head(key: bytes, own_key: bytes) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher(key).encrypt(nonce, own_key, None)


def _cipher(key: bytes) -> "AESGCM":
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(key)
