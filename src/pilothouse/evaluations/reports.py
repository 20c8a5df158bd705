"""A run as a document."""

from typing import Literal, NamedTuple

from pilothouse.access.caller import Caller
from pilothouse.agents.slugs import slug_of
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.run_reading import OpenRun, fixes_of, open_run
from pilothouse.evaluations.summaries import whole_report
from pilothouse.runs.sandboxed.choosing import UsedSandbox

Format = Literal["html", "json", "markdown", "junit"]
Theme = Literal["light", "dark"]


class Document(NamedTuple):
    text: str
    media_type: str
    filename: str


def write_report(
    evaluations: Evaluations,
    caller: Caller,
    evaluation_id: str,
    run_id: str,
    format: Format,
    theme: Theme | None = None,
) -> Document:
    with open_run(evaluations, caller, evaluation_id, run_id) as opened:
        report = whole_report(opened.session, opened.run, opened.figures)
        fixes = fixes_of(evaluations, opened) if format == "html" else None
    report.metadata = _about(opened) | report.metadata
    name = f"{slug_of(opened.evaluation.name)}-run-{opened.run.number}"
    match format:
        case "html":
            return Document(report.to_html(theme=theme, fixes=fixes), "text/html", f"{name}.html")
        case "json":
            return Document(report.to_json(), "application/json", f"{name}.json")
        case "markdown":
            return Document(report.to_markdown(), "text/markdown", f"{name}.md")
        case "junit":
            return Document(report.to_junit(), "application/xml", f"{name}.xml")


def _about(opened: OpenRun) -> dict[str, str]:
    run = opened.run
    about = {"suite": opened.evaluation.name, "agent": opened.agent.name}
    about["started_at"] = (run.started_at or run.created_at).isoformat(timespec="seconds")
    if run.sandbox_id:
        about["sandbox"] = str(UsedSandbox.model_validate(run.selection["sandbox"]))
    if run.status != "complete":
        about["stopped"] = run.error_message or f"The run is {run.status}."
    return about
