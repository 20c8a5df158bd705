"""The log of a process that is ours alone: text or JSON lines, without secrets or bodies."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

from pilothouse.access.vault import Vault
from pilothouse.app.operating.watching import Answered

requests = logging.getLogger("pilothouse.requests")

# Where Pydantic's and PostgreSQL's errors quote the value or the row that they refused.
QUOTED_VALUES = re.compile(r"(?<=input_value=).*(?=, input_type=)|(?<=^DETAIL:  ).*|(?<=^CONTEXT:  ).*", re.MULTILINE)


def start_logging(vault: Vault, as_json: bool, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(log_formatter(vault, as_json))
    # Other libraries stay at warnings, since below that they log addresses and bodies.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("pilothouse").setLevel(level.upper())
    logging.captureWarnings(True)


def log_formatter(vault: Vault, as_json: bool) -> logging.Formatter:
    return _JsonLines(vault) if as_json else _Text(vault)


def log_request(answered: Answered) -> None:
    if answered.route == "/healthz" and answered.status == 200:
        return
    caller = answered.caller
    fields = {
        "method": answered.method,
        "route": answered.route,
        "status": answered.status,
        "ms": round(answered.seconds * 1000, 1),
        "address": answered.address,
        "tenant": caller and caller.tenant_id,
        "actor": caller and caller.actor_id,
        "key": caller and caller.key and caller.key.id,
    }
    requests.info("request", extra={"fields": {name: value for name, value in fields.items() if value is not None}})


class _Cleaning(logging.Formatter):
    def __init__(self, vault: Vault) -> None:
        super().__init__()
        self._vault = vault

    def _parts(self, record: logging.LogRecord) -> tuple[str, str, dict[str, Any]]:
        """The time, the message with its traceback, and the fields. Masked before quoting can change a secret."""
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = super().format(record)
        if record.name != requests.name:
            message = self._vault.scrub_for_all(QUOTED_VALUES.sub("[left out]", message))
        return time, message, getattr(record, "fields", {})


class _Text(_Cleaning):
    def format(self, record: logging.LogRecord) -> str:
        time, message, fields = self._parts(record)
        pairs = "".join(f" {name}={json.dumps(value)}" for name, value in fields.items())
        return f"{time} {record.levelname} {record.name}: {message}{pairs}"


class _JsonLines(_Cleaning):
    def format(self, record: logging.LogRecord) -> str:
        time, message, fields = self._parts(record)
        line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(line | fields)
