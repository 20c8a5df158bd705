"""The arithmetic behind a report. None of it depends on the order of its input, or on chance."""

import math
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction

SIGNIFICANCE = 0.05
_Z = 1.959964
# Steps of the exact test, past which the normal curve is as good.
_MOST_EXACT_STEPS = 300_000


def total(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(math.fsum(known), 10) if known else None


def mean(values: Iterable[float | None], places: int) -> float | None:
    known = [value for value in values if value is not None]
    return round(math.fsum(known) / len(known), places) if known else None


def percentile(ordered: Sequence[float], rank: int) -> float | None:
    """By nearest rank."""
    return round(ordered[-(-rank * len(ordered) // 100) - 1], 1) if ordered else None


def pass_interval(scenarios: Collection[tuple[int, int]]) -> tuple[float, float] | None:
    """Wilson's 95% interval in percent, from each scenario's (passed, trials).

    A scenario's trials tend to agree, so they are not independent evidence. The sample size is the effective one: that
    of independent trials with the variance seen between scenarios, held between the scenarios and the trials in number.
    """
    trials = sum(n for _, n in scenarios)
    if not trials:
        return None
    rate = sum(k for k, _ in scenarios) / trials
    size = trials**2 / sum(n * n for _, n in scenarios)
    if len(scenarios) > 1 and 0 < rate < 1:
        spread = math.fsum((k - rate * n) ** 2 for k, n in scenarios) * len(scenarios) / (len(scenarios) - 1)
        effective = rate * (1 - rate) * trials**2 / spread if spread else math.inf
        size = min(max(effective, size), trials)
    centre = rate + _Z**2 / (2 * size)
    reach = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2))
    scale = 100 / (1 + _Z**2 / size)
    return max(0.0, round((centre - reach) * scale, 1)), min(100.0, round((centre + reach) * scale, 1))


def paired_p_value(differences: Iterable[Fraction | int]) -> float:
    """Two-sided: how often the sum would be this far from 0 if each difference were as likely to have the other sign.

    With one trial of each scenario this is McNemar's exact test.
    """
    moved = [difference for difference in differences if difference]
    if not moved:
        return 1.0
    factor, common = math.gcd(*(each.numerator for each in moved)), math.lcm(*(each.denominator for each in moved))
    steps = [each.numerator * common // each.denominator // factor for each in moved]
    weights, observed = sorted(map(abs, steps)), abs(sum(steps))
    # The sum is as far out as the one observed when the weights on the minority side come to no more than this.
    minority = (sum(weights) - observed) // 2
    if len(weights) * minority > _MOST_EXACT_STEPS:
        return math.erfc(max(observed - 1, 0) / math.sqrt(2 * sum(weight**2 for weight in weights)))
    ways = [1] + [0] * minority
    for weight in weights:
        ways[weight:] = [without + with_it for without, with_it in zip(ways[weight:], ways, strict=False)]
    return min(1.0, 2 * sum(ways) / (1 << len(weights)))
