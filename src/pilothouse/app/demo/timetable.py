"""When the demo's conversations happen, which of them fail, and which release serves them.

The clock seeds everything, so a second start plans the same traces, and storing them again changes nothing.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random

from pilothouse.app.demo.cast import Script, cast

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
CONVERSATIONS_AN_HOUR = 42
WEEKLY_GROWTH = 2.2  # Spends the traces where they are seen most: on the last day.
INCIDENT_SECONDS = 25 * MINUTE
RELEASE_EVERY_DAYS = {"storefront": 1, "analytics": 7, "research": 11, "back-office": 30}


@dataclass(frozen=True)
class Failure:
    type: str
    message: str
    seconds: float
    in_tool: bool = False


RATE_LIMIT = Failure(
    "RateLimitError", "Error code: 429 - Rate limit reached on tokens per minute. Try again in 12s.", 0.3
)
FAILURES = (
    RATE_LIMIT,
    Failure("APITimeoutError", "Request timed out.", 10),
    Failure("InternalServerError", "Error code: 503 - The model is overloaded. Try again later.", 1.4),
    Failure("ContentFilterError", "The response was stopped by the content filter.", 1.1),
    Failure("ConnectionRefusedError", "The tool's backend refused the connection.", 0.9, in_tool=True),
)


@dataclass(frozen=True)
class Visit:
    """One conversation. `random` decides all that is left open."""

    script: Script
    at: float
    random: Random
    failure: Failure | None = None
    slowness: float = 1


def history(now: float) -> Iterator[Visit]:
    """Two weeks up to now: the earlier one is what the 7-day view compares with."""
    for hour in range(int(now - 2 * WEEK) // HOUR * HOUR, int(now), HOUR):
        planned = CONVERSATIONS_AN_HOUR * _busyness(hour) * Random(hour).uniform(0.85, 1.15)
        for number in range(round(planned * WEEKLY_GROWTH ** ((hour - now) / WEEK))):
            random = Random(hour * 1000 + number)
            yield ordinary_visit(hour + random.uniform(0, HOUR), random)
    yield from _incident(now)


def ordinary_visit(at: float, random: Random) -> Visit:
    scripts = cast().scripts
    [script] = random.choices(scripts, [script.weight for script in scripts])
    possible = [failure for failure in FAILURES if script.turns[0].calls or not failure.in_tool]
    return Visit(script, at, random, random.choice(possible) if random.random() < 0.02 else None)


def release(service: str, at: float) -> str:
    period = RELEASE_EVERY_DAYS[service] * DAY
    offset = (len(service) + 3) * HOUR  # Services do not all ship at the same hour.
    return datetime.fromtimestamp((at - offset) // period * period + offset, UTC).strftime("%Y.%m.%d")


def _busyness(at: float) -> float:
    local = time.localtime(at)
    daylight = 1 + 0.6 * math.cos((local.tm_hour - 14) / 24 * math.tau)
    return daylight * (0.85 if local.tm_wday >= 5 else 1)


def _incident(now: float) -> Iterator[Visit]:
    """A rush on the support desk runs into the provider's rate limit, between 2 and 14 hours ago."""
    began = int(now - 2 * HOUR) // (12 * HOUR) * 12 * HOUR + 2 * MINUTE
    scripts = [script for script in cast().scripts if script.agent == "SupportDesk" and script.weight > 1]
    for number in range(36):
        random = Random(f"incident {began} {number}")
        at = began + random.triangular(0, INCIDENT_SECONDS, 5 * MINUTE)
        [failure] = random.choices([RATE_LIMIT, FAILURES[1], None], [10, 1, 7])
        yield Visit(random.choice(scripts), at, random, failure, slowness=3.5)
