"""How a report's figures read."""

import math

NOTHING = "\N{EN DASH}"
ESTIMATE_LEGEND = "~ estimated from tokens × model rates"


def percent(score: float | None) -> str:
    """A score from 0 to 1."""
    return NOTHING if score is None else rate(score * 100)


def rate(percentage: float | None) -> str:
    """Whole, and half up."""
    return NOTHING if percentage is None else f"{math.floor(round(percentage, 6) + 0.5)}%"


def passes(passed: int, total: int) -> str:
    return f"{passed:,}/{total:,} · {percent(passed / total)}" if total else "0/0"


def interval(bounds: tuple[float, float] | None) -> str:
    return f"{rate(bounds[0])[:-1]}–{rate(bounds[1])}" if bounds else NOTHING


def chance(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.{3 if p_value < 0.1 else 2}f}"


def money(dollars: float | None, estimated: bool = False) -> str:
    if dollars is None:
        return NOTHING
    if dollars == 0:
        return "$0.00"
    return f"{'~' if estimated else ''}${dollars:,.{6 if dollars < 0.001 else 4}f}"


def duration(ms: float | None) -> str:
    if ms is None:
        return NOTHING
    if ms < 999.5:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.3g} s" if ms < 120_000 else f"{ms / 60_000:,.1f} min"


def words(name: str) -> str:
    """A fault's or a status's name."""
    return name.replace("_", " ")
