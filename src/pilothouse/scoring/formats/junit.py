"""A report as JUnit XML: a suite for each model, and in it a case for each scenario."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pilothouse.scoring.formats.display import percent
from pilothouse.scoring.formats.overview import Cell, Overview, Row, why_not_passed
from pilothouse.scoring.report import Report
from pilothouse.scoring.text import clipped, one_line, printable

LONGEST_TEXT = 4000
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def to_junit(report: Report) -> str:
    overview = Overview(report)
    root = Element("testsuites", name=overview.title)
    for label in report.models:
        suite = SubElement(root, "testsuite", name=f"{overview.title} ({label})")
        for row in overview.rows:
            case = SubElement(suite, "testcase", name=row.scenario.key, classname=label, time="0.000")
            if cell := row.cells.get(label):
                _fill(case, row, cell)
            elif overview.stopped:
                SubElement(case, "error", type="not_run", message=overview.stopped)
            else:
                SubElement(case, "skipped", message="It was not run on this model.")
        _add_up(suite)
    if overview.stopped and root.find(".//error[@type='not_run']") is None:
        # Only some trials are missing, so no scenario's case shows it.
        suite = SubElement(root, "testsuite", name=overview.title)
        case = SubElement(suite, "testcase", name="The run finished", classname=overview.title, time="0.000")
        SubElement(case, "error", type="not_run", message=overview.stopped)
        _add_up(suite)
    _add_up(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'


def _fill(case: Element, row: Row, cell: Cell) -> None:
    case.set("time", f"{sum(trial.duration_ms or 0 for trial in cell.trials) / 1000:.3f}")
    tally, result = cell.tally, cell.telling
    if tally.status == "passed":
        return
    # An unscored case is an error and is not skipped, as a skipped one leaves a build green.
    tag = "failure" if tally.status == "failed" else "error"
    problem = SubElement(case, tag, type=result.fault or tally.status, message=one_line(why_not_passed(result), 500))
    lines = {
        "Trials": f"{tally.passed} of {tally.trials} passed" if tally.trials > 1 else None,
        "Prompt": row.scenario.prompt,
        "Answer": result.answer,
        "Tools called": ", ".join(call.name for call in result.tool_calls),
        "Scores": ", ".join(f"{key} {percent(score)}" for key, score in result.scores.items()),
        "Error": result.error,
        "Fix": result.recommendation,
        "Trace": result.trace_id,
    }
    problem.text = "\n".join(f"{name}: {clipped(text, LONGEST_TEXT)}" for name, text in lines.items() if text)


def _add_up(element: Element) -> None:
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    element.set("time", f"{sum(float(child.attrib['time']) for child in element):.3f}")
