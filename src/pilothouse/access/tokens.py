"""The one shape of our keys and tokens: `ph_` and 32 base58 characters, which is 187 bits."""

import hashlib
import hmac
import re
import secrets

PREFIX = "ph_"
BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
SHAPE = re.compile(f"{PREFIX}[{BASE58}]{{32}}".encode())


def new_token() -> str:
    return PREFIX + "".join(secrets.choice(BASE58) for _ in range(32))


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def masked(token: str) -> str:
    return f"{token[:7]}…{token[-4:]}"


def matches(sent: str | None, expected: str | None) -> bool:
    """Compares in constant time. Nothing matches a token that is not set."""
    return sent is not None and expected is not None and hmac.compare_digest(sent.encode(), expected.encode())
