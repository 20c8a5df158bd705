from collections.abc import Sequence

from pilothouse.scoring.scenarios import MOST_SCENARIOS, Scenario, ScoringError

LARGEST_SUITE = 2 * 2**20
# Above the suite's own limit, for the indentation and comments of a document.
LARGEST_DOCUMENT = 4 * 2**20
MOST_CRITERIA = 50
MOST_SETS = 500
MOST_CATALOG_SCENARIOS = 10_000
TOO_MANY = f"A suite holds at most {MOST_SCENARIOS:,} scenarios. Split this one."
TOO_LARGE_A_DOCUMENT = "The text is larger than 4 MiB. Split it."


def check_count(count: int) -> None:
    if count > MOST_SCENARIOS:
        raise ScoringError(TOO_MANY)


def check_size(scenarios: Sequence[Scenario]) -> None:
    check_count(len(scenarios))
    if sum(len(scenario.model_dump_json(exclude_defaults=True).encode()) for scenario in scenarios) > LARGEST_SUITE:
        raise ScoringError("The scenarios are larger than 2 MiB together. Split them.")
