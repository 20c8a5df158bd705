"""The Standard Webhooks form, with symmetric signatures."""

import hmac
import json
import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

from pilothouse.alerts.notices import Notice

_PREFIX = "whsec_"


def new_signing_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def body_of(notice: Notice, base_url: str) -> bytes:
    return json.dumps(_payload(notice, base_url), separators=(",", ":")).encode()


def signed_headers(message_id: str, body: bytes, signing_secrets: Sequence[str]) -> dict[str, str]:
    timestamp = str(int(time.time()))
    signed = f"{message_id}.{timestamp}.".encode() + body
    digests = (hmac.digest(b64decode(secret.removeprefix(_PREFIX)), signed, "sha256") for secret in signing_secrets)
    signatures = " ".join(f"v1,{b64encode(digest).decode()}" for digest in digests)
    return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": signatures}


def _payload(notice: Notice, base_url: str) -> dict[str, Any]:
    data = {"title": notice.title, "text": notice.text, "url": base_url + notice.path, **notice.facts}
    if notice.parts:
        data["notices"] = [_payload(part, base_url) for part in notice.parts]
    return {"type": notice.type, "timestamp": notice.at.isoformat().replace("+00:00", "Z"), "data": data}
