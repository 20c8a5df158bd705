from collections.abc import Sequence

from pilothouse.scoring.scenarios import LONGEST_KEY, MOST_SCENARIOS, Scenario, ScoringError
from pilothouse.scoring.suites.catalog import Catalog, evaluation_name

LARGEST_SUITE = 2 * 2**20
# Above the suite's own limit, for the indentation and comments of a document.
LARGEST_DOCUMENT = 4 * 2**20
MOST_LINES = 200_000
MOST_SETS = 500
MOST_CATALOG_SCENARIOS = 10_000
TOO_MANY = f"A suite holds at most {MOST_SCENARIOS:,} scenarios. Split this one."
TOO_MANY_IN_A_CATALOG = f"A catalog holds at most {MOST_CATALOG_SCENARIOS:,} scenarios. Split this one."
TOO_LARGE_A_DOCUMENT = "The text is larger than 4 MiB. Split it."


def check_count(count: int) -> None:
    if count > MOST_SCENARIOS:
        raise ScoringError(TOO_MANY)


def check_size(scenarios: Sequence[Scenario]) -> None:
    check_count(len(scenarios))
    if sum(len(scenario.model_dump_json(exclude_defaults=True).encode()) for scenario in scenarios) > LARGEST_SUITE:
        raise ScoringError("The scenarios are larger than 2 MiB together. Split them.")


def check_catalog(catalog: Catalog, canonical: str) -> None:
    """Whole, as layers may have added up: each set must be able to run, and the export to be imported again."""
    sets = [(product, each) for product in catalog.products for each in product.sets]
    if max(len(sets), len(catalog.products)) > MOST_SETS:
        raise ScoringError(f"A catalog holds at most {MOST_SETS} products, and as many sets. Split this one.")
    if sum(len(each.scenarios) for _, each in sets) > MOST_CATALOG_SCENARIOS:
        raise ScoringError(TOO_MANY_IN_A_CATALOG)
    if len(canonical.encode()) > LARGEST_DOCUMENT or canonical.count("\n") > MOST_LINES:
        raise ScoringError(f"Written out, the catalog is over 4 MiB or {MOST_LINES:,} lines. Split it.")
    for product, each in sets:
        name = evaluation_name(catalog.key, product.key, each.key)
        try:
            if len(name) > LONGEST_KEY:
                raise ScoringError(f"These keys name an evaluation, so keep them to {LONGEST_KEY} characters in all.")
            product.criteria_of(each)
            check_size(each.scenarios)
        except ScoringError as error:
            raise ScoringError(f"{name}: {error}") from None
