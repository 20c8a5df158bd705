"""A report as Markdown, short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pilothouse.scoring.fixes import fix_items
from pilothouse.scoring.formats import display
from pilothouse.scoring.formats.overview import Cell, Overview, judged_by, scope_of, why_not_passed
from pilothouse.scoring.report import Comparison, Report
from pilothouse.scoring.text import backticks_for, clipped, counted, listed, one_line, printable

# Characters for each long section. With the short ones they stay under the 65,536 of a GitHub comment.
SECTION_SIZE = 10_000
MOST_KEYS = 10
_MARKS = {"passed": "✅", "failed": "❌", "errored": "💥", "unscored": "❔"}
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
# GitHub would notify a name, and link an address or a number, even if it were escaped.
_LINKED = re.compile(r"@|#(?=\d)|:(?=//)|www(?=\.)", re.IGNORECASE)
_JOINER = "\N{WORD JOINER}"


def to_markdown(report: Report, comparison: Comparison | None = None, shortfalls: Sequence[str] | None = None) -> str:
    """`shortfalls` are why a gate failed. An empty list says that it passed."""
    overview = Overview(report)
    blocks = [
        f"## {escaped(overview.title, 200)}: {display.passes(overview.passed, overview.results)} passed",
        f"> **Incomplete.** {escaped(overview.stopped)}" if overview.stopped else "",
        "" if shortfalls is None else _gate(shortfalls),
        _totals(overview),
        _models(report),
        _verdict(report),
        *(_changes(comparison) if comparison else ()),
        *_matrix(report, overview),
        *_answers(overview),
        *_fixes(report),
        f"<sub>{_terms(report, overview)}</sub>",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _gate(shortfalls: Sequence[str]) -> str:
    reasons = _as_many_as_fit((f"\n- {escaped(each)}" for each in shortfalls), len(shortfalls), "")
    return f"❌ **The gate failed.**\n{reasons}" if shortfalls else "✅ **The gate passed.**"


def _totals(overview: Overview) -> str:
    apart = {"errored": overview.errored, "unscored": overview.unscored, "flaky": overview.flaky}
    judge_cost = overview.judge_usage and overview.judge_usage.cost
    parts = [
        f"against {escaped(overview.sandbox)}" if overview.sandbox else "",
        counted(len(overview.rows), "scenario"),
        f"mean score {display.percent(overview.score)}",
        *(f"**{count:,} {name}**" for name, count in apart.items() if count),
        escaped(f"cost {overview.cost}") if overview.cost != display.NOTHING else "",
        escaped(f"judge {display.money(judge_cost, estimated=True)}") if judge_cost else "",
    ]
    return " · ".join(filter(None, parts))


def _models(report: Report) -> str:
    rows = (
        [
            escaped(label, 100),
            display.passes(model.passed, model.results),
            display.interval(model.interval),
            display.percent(model.avg_score),
            f"{display.duration(model.p50_ms)} / {display.duration(model.p95_ms)}",
            escaped(display.money(model.cost, model.estimated > 0)),
            escaped(", ".join(f"{display.words(fault)} × {count:,}" for fault, count in model.faults.items()))
            or "none",
        ]
        for label, model in report.models.items()
    )
    return _table(["Model", "Passed", "95% interval", "Score", "p50 / p95", "Cost", "Faults"], rows, len(report.models))


def _verdict(report: Report) -> str:
    if not (verdict := report.verdict):
        return ""
    return f"**Pick: {escaped(verdict.winner)}** (by {escaped(judged_by(report))}). {escaped(verdict.rationale, 1000)}"


def _changes(comparison: Comparison) -> Iterator[str]:
    yield "### Against the baseline"
    lines = [f"- **{escaped(label, 100)}**: {escaped(test.summary)}" for label, test in comparison.tests.items()]
    several = len(comparison.tests) > 1
    for name in ("regressed", "fixed", "still_failing", "unscored", "added", "removed"):
        if changes := getattr(comparison, name):
            keys = [f"{each.scenario_key} ({each.label})" if several else each.scenario_key for each in changes]
            lines.append(f"- {display.words(name).capitalize()} ({len(keys):,}): {_keys(keys)}")
    yield _as_many_as_fit(lines, len(lines), "\n") or "The two runs have nothing to compare."


def _matrix(report: Report, overview: Overview) -> Iterator[str]:
    if short := [row for row in overview.rows if row.fell_short]:
        rows = (
            [
                escaped(row.scenario.key, 100),
                escaped(row.scenario.prompt, 80),
                *(_cell(row.cells.get(m)) for m in report.models),
            ]
            for row in short
        )
        yield "### Scenarios that did not pass"
        yield _table(["Scenario", "Prompt", *(escaped(label, 60) for label in report.models)], rows, len(short))


def _cell(cell: Cell | None) -> str:
    if cell is None:
        return display.NOTHING
    tally = cell.tally
    parts = [
        _MARKS[tally.status],
        f"{tally.passed}/{tally.trials}" if tally.trials > 1 else "",
        display.percent(tally.score) if tally.status == "passed" else display.words(tally.fault or tally.status),
        "(flaky)" if tally.flaky else "",
    ]
    return " ".join(filter(None, parts))


def _answers(overview: Overview) -> Iterator[str]:
    results = [cell.telling for row in overview.rows for cell in row.cells.values() if cell.tally.status != "passed"]
    blocks = (
        f"**{escaped(result.scenario_key, 200)}** on {escaped(result.label, 100)}: {escaped(why_not_passed(result))}"
        + (f"\n\n{fenced(result.answer)}" if result.answer else "")
        for result in results
    )
    if results:
        yield "<details><summary>Their answers</summary>"
        yield _as_many_as_fit(blocks, len(results), "\n\n")
        yield "</details>"


def _fixes(report: Report) -> Iterator[str]:
    blocks = []
    for item in fix_items(report):
        title = display.words(item.fault or "instruction change").capitalize()
        lines = [
            f"- **{title}** ({escaped(scope_of(item, report))}). {escaped(item.recommendation)}",
            f"  - “{escaped(item.quote)}”" if item.quote else "",
            f"  - {item.tools_label}: {_keys([tool.name for tool in item.tools])}" if item.tools else "",
            f"  - Scenarios: {_keys(item.scenario_keys)}",
        ]
        blocks.append("\n".join(filter(None, lines)))
    if blocks:
        yield "### What to fix"
        yield _as_many_as_fit(blocks, len(blocks), "\n")


def _terms(report: Report, overview: Overview) -> str:
    parts = [
        f"Judge: {report.judge or 'rules'}",
        f"Criteria: {listed([criterion.key for criterion in report.criteria], most=12)}" if report.criteria else "",
        f"Release: {report.release.label or report.release.digest}" if report.release else "",
        display.ESTIMATE_LEGEND if overview.has_estimate else "",
    ]
    return " · ".join(escaped(part) for part in parts if part)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], count: int) -> str:
    lines = (f"| {' | '.join(cells)} |" for cells in rows)
    return f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}\n" + _as_many_as_fit(lines, count, "\n")


def _as_many_as_fit(parts: Iterable[str], count: int, separator: str) -> str:
    kept: list[str] = []
    room = SECTION_SIZE
    for part in parts:
        if (room := room - len(part) - len(separator)) < 0:
            return f"{separator.join(kept)}\n\n…and {count - len(kept):,} more, which the HTML report has."
        kept.append(part)
    return separator.join(kept)


def _keys(keys: Sequence[str]) -> str:
    return escaped(listed(keys, most=MOST_KEYS), 800)


def escaped(text: str, length: int = 500) -> str:
    plain = _MARKUP.sub(r"\\\g<0>", printable(one_line(text, length)))
    return _LINKED.sub(rf"\g<0>{_JOINER}", plain)


def fenced(text: str, length: int = 600) -> str:
    text = printable(clipped(text.strip(), length))
    fence = backticks_for(text, 3)
    return f"{fence}text\n{text}\n{fence}"
