"""The chart that the scripted model makes of a CSV file."""

import csv
import io
import re
from typing import Any

_MOST_SERIES, _MOST_BARS, _MOST_POINTS = 3, 16, 200
_NUMBER = re.compile(r"-?[$€£]?(\d{1,3}(,\d{3}){1,4}|\d{1,15})(\.\d{1,15})?%?")
_LABELS = re.compile(r"(.*[ _])?(id|year)", re.IGNORECASE)
_DATE = re.compile(r"\d{4}(-\d\d){0,2}")


def chart_of(text: str) -> tuple[dict[str, Any], str] | None:
    """Columns of numbers, added up by the first other column, and a remark on the result."""
    try:
        heads, *rows = _read(text) or [[]]
    except csv.Error:
        return None
    columns = {head[:60]: [row[at] if at < len(row) else "" for row in rows] for at, head in enumerate(heads)}
    numeric = [head for head, cells in columns.items() if _holds_numbers(cells) and not _LABELS.fullmatch(head)]
    others = sorted((head for head in columns if head not in numeric), key=lambda head: _holds_numbers(columns[head]))
    if not numeric or len(columns) < 2:
        return None
    x = (others or numeric).pop(0)
    totals: dict[str, dict[str, float]] = {}
    for at, label in enumerate(columns[x]):
        sums = totals.setdefault(label[:60] or "(blank)", dict.fromkeys(numeric, 0.0))
        for head in numeric:
            sums[head] = round(sums[head] + float(re.sub(r"[^-\d.]", "", columns[head][at]) or 0), 6)
    # Beside a much larger series, a small one would be a flat line.
    peaks = {head: max(abs(sums[head]) for sums in totals.values()) for head in numeric}
    series = [head for head in numeric if peaks[head] * 20 >= max(peaks.values())][:_MOST_SERIES]
    is_dated = all(map(_DATE.fullmatch, totals))
    labels = (sorted(totals) if is_dated else list(totals))[:_MOST_POINTS]
    chart = {
        "type": "chart",
        "chart": "line" if is_dated or len(labels) > _MOST_BARS else "bar",
        "title": f"{', '.join(series)} by {x}",
        "x": x,
        "series": series,
        "data": [{x: label, **{head: totals[label][head] for head in series}} for label in labels],
    }
    best = max(totals, key=lambda label: totals[label][series[0]])
    remark = f"**{best}** has the highest {series[0]}: {totals[best][series[0]]:,.15g}."
    if len(totals) < len(rows):
        remark += f" I added up its {len(rows):,} rows by {x}."
    if len(labels) < len(totals):
        remark += f" The chart shows the first {len(labels)} of {len(totals):,}."
    return chart, remark


def _read(text: str) -> list[list[str]]:
    text = text.lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    rows = ([cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=delimiter))
    return [row for row in rows if any(row)]


def _holds_numbers(cells: list[str]) -> bool:
    return any(cells) and all(_NUMBER.fullmatch(cell) for cell in cells if cell)
