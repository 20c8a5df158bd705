"""Keys for the scenarios that came without one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from pilothouse.scoring.scenarios import Scenario, ScoringError


@lru_cache(maxsize=256)
def _slug(text: str) -> str:
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return re.sub(r"[^a-z0-9]+", "_", letters.lower()).strip("_")


def give_keys(scenarios: Sequence[Scenario], prefix: str | None = None, taken: Collection[str] = ()) -> None:
    """`[<prefix>_]<group>_<n>`, for each scenario that has no key or repeats an earlier one."""
    start = ""
    if prefix:
        start = _slug(prefix[:1000])[:40] + "_"
        if start == "_":
            raise ScoringError("The key prefix needs a letter from a to z, or a digit.")
    unavailable = {scenario.key for scenario in scenarios} | {key.lower() for key in taken}
    counts: Counter[str] = Counter()
    seen = {""}
    for scenario in scenarios:
        if scenario.key in seen:
            base = start + (_slug(scenario.group or "")[:30] or "scenario")
            counts[base] += 1
            while f"{base}_{counts[base]}" in unavailable:
                counts[base] += 1
            scenario.key = f"{base}_{counts[base]}"
        seen.add(scenario.key)
