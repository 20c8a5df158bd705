"""The demo's agents and their scripts, read from scripts.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from random import Random

from pydantic import BaseModel, JsonValue

PRODUCTS = ("Drizzle rain shell", "Ember down vest", "Traverse 28 daypack", "Fell fleece", "Hollow sleeping bag")
CITIES = ("Denver", "Portland", "Burlington", "Asheville", "Boise", "Duluth")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
BLANK = re.compile(r"<(\w+)>")


class Agent(BaseModel):
    service: str
    provider: str
    model: str
    audience: str
    instructions: str
    prompt_tokens: int
    ms_per_token: float
    reasoning_tokens: int = 0
    records_messages: bool = True


class Call(BaseModel):
    tool: str
    arguments: JsonValue
    result: JsonValue = None
    error: str | None = None
    ms: float
    delegate: "Delegation | None" = None


class Turn(BaseModel):
    ask: list[str]
    picture: bool = False
    thought: str | None = None
    calls: list[Call] = []
    answer: str


class Delegation(Turn):
    agent: str


class Script(BaseModel):
    agent: str
    action: str
    weight: float
    turns: list[Turn]
    praise: str | None = None
    complaint: str | None = None


class Cast(BaseModel):
    agents: dict[str, Agent]
    scripts: list[Script]


@cache
def cast() -> Cast:
    return Cast.model_validate(tomllib.loads((files(__package__) / "scripts.toml").read_text(encoding="utf-8")))


def blanks(random: Random) -> dict[str, str]:
    return {
        "order": f"ORD-{random.randrange(1000, 10_000)}",
        "tracking": f"TRK{random.randrange(10**8, 10**9)}",
        "number": str(random.randrange(10_000, 100_000)),
        "price": f"{random.randrange(39, 149)}.00",
        "days": str(random.randrange(3, 20)),
        "product": random.choice(PRODUCTS),
        "city": random.choice(CITIES),
        "weekday": random.choice(WEEKDAYS),
    }


def fill_blanks(text: str, values: dict[str, str]) -> str:
    return BLANK.sub(lambda blank: values[blank[1]], text)
