"""A report as one HTML file, which has no script and loads nothing."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from pilothouse.scoring.fixes import fix_items
from pilothouse.scoring.formats import display, overview
from pilothouse.scoring.report import FixItem, Report
from pilothouse.scoring.text import clipped, counted, printable

LONGEST_ARGUMENTS = 1000


def to_html(report: Report, theme: str | None = None, fixes: Sequence[FixItem] | None = None) -> str:
    """`theme` is `light` or `dark`; any other follows the reader's. `fixes` replace the items made from the report."""
    page = _template().render(
        report=report,
        overview=overview.Overview(report),
        fixes=fix_items(report) if fixes is None else fixes,
        theme=theme if theme in ("light", "dark") else None,
    )
    return printable(page)


@cache
def _template() -> Template:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    figures = (display.percent, display.passes, display.interval, display.money, display.duration, display.words)
    layout = (overview.cost_of, overview.judge_cost_of, overview.scope_of, overview.judged_by, overview.why_not_passed)
    rest = (overview.results_of, overview.passes_on, clipped, counted)
    templates.filters.update({each.__name__: each for each in (*figures, *layout, *rest)})
    templates.filters.update(arguments=_arguments, number="{:,}".format)
    templates.globals.update(legend=display.ESTIMATE_LEGEND, nothing=display.NOTHING)
    return templates.get_template("report.html")


def _arguments(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return clipped(text, LONGEST_ARGUMENTS)
