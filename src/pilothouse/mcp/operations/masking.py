"""Takes the tenant's secrets out of what a model is shown. It comes before any cut, which could halve one."""

from typing import TypeVar

from pilothouse.access import tokens
from pilothouse.access.scrubber import MASK
from pilothouse.mcp.operations.bounding import as_json
from pilothouse.mcp.operations.operation import Call
from pilothouse.telemetry.values import map_strings

T = TypeVar("T")

# A stored value may be as deep as is allowed, and a reply holds it further down.
OWN_LEVELS = 10


def masked(call: Call, value: T) -> T:
    """It blocks. Keys are masked by their shape; the caller's own also where it runs into other text."""
    scrubber, data = call.evaluations.platform.vault.scrubber(call.caller.tenant_id), as_json(value)
    own_key = call.token if call.token.startswith(tokens.PREFIX) else None
    if not scrubber.suspects(data) and not (own_key and own_key.encode() in data):
        return value

    def clean(text: str) -> str:
        return scrubber.scrub(text.replace(own_key, MASK.decode()) if own_key else text)

    cleaned: T = map_strings(value, clean, depth=-OWN_LEVELS)
    return cleaned
