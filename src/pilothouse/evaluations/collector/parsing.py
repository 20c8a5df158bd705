"""From a request's body to an envelope that is fit to store."""

import hashlib
import json
from math import isfinite
from typing import Any

from pydantic import ValidationError

from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.core.errors import BadRequest, Invalid, TooLarge
from pilothouse.core.text import storable
from pilothouse.evaluations.collector.schemas import SentEnvelope

LARGEST_REPORT = 2 * 2**20
DEEPEST, MOST_PROBLEMS = 20, 20
TOO_DEEP = f"The report is nested more than {DEEPEST} deep."


def too_large() -> TooLarge:
    return TooLarge("The report is over the limit of 2 MiB. Publish fewer results at a time.")


def parse(body: bytes, scrubber: Scrubber) -> tuple[SentEnvelope, str]:
    """With the digest of what was sent, in which the order of keys and the spacing play no part."""
    if len(body) > LARGEST_REPORT:
        raise too_large()
    try:
        sent = json.loads(body, parse_float=_finite, parse_constant=_finite)
    except ValueError as error:
        raise BadRequest(f"The body is not JSON: {error}.") from None
    except RecursionError:
        raise Invalid(TOO_DEEP) from None
    if not isinstance(sent, dict):
        raise Invalid("Send an object: {version: 1, run_id, source, agent_name, suite, report}.")
    _check_depth(sent)
    canonical = json.dumps(sent, sort_keys=True, separators=(",", ":")).encode()
    # A NUL in these names is refused, so it must not be replaced first.
    names = {name: value for name, value in sent.items() if isinstance(value, str) and "\x00" in value}
    try:
        envelope = SentEnvelope.model_validate(scrubbed(sent, scrubber) | names)
    except ValidationError as error:
        problems = [
            storable(f"{'.'.join(map(str, each['loc']))[:200]}: {each['msg'].removeprefix('Value error, ')}")
            for each in error.errors()[:MOST_PROBLEMS]
        ]
        raise Invalid(f"{'; '.join(problems)}.", errors=problems) from None
    return envelope, hashlib.sha256(canonical).hexdigest()


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a number that it can hold")
    return number


def _check_depth(sent: dict[str, Any]) -> None:
    level: list[Any] = [sent]
    for _ in range(DEEPEST):
        inner = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        level = [item for item in inner if isinstance(item, dict | list)]
    if level:
        raise Invalid(TOO_DEEP)
