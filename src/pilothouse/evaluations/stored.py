"""Between the shapes of `scoring` and their rows."""

from typing import Any

from pilothouse.evaluations.models import StoredResult
from pilothouse.scoring.results import Result
from pilothouse.scoring.scenarios import Scenario

LARGEST_ANSWER = 20_000
OUTCOMES = {"passed": "passed", "failed": "failed", "errored": "failed"}
_IN_BODY = ("prompt", "answer", "grades", "tool_calls", "metadata", "error")


def document_of(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(mode="json", exclude_defaults=True)


def result_columns(result: Result) -> dict[str, Any]:
    """The outline names the tools that were called, and the body has their arguments."""
    outline = result.model_dump(mode="json", exclude_defaults=True)
    body = {name: outline.pop(name) for name in _IN_BODY if name in outline}
    if result.answer:
        body["answer"] = result.answer.encode()[:LARGEST_ANSWER].decode(errors="ignore")
    outline["tool_calls"] = [{"name": call.name, "error": call.error} for call in result.tool_calls]
    identity = {"scenario_key": result.scenario_key, "label": result.label, "trial": result.trial}
    return identity | {
        "status": result.status,
        "outcome": OUTCOMES.get(result.status),
        "outline": outline,
        "body": body,
    }


def result_of(row: StoredResult) -> Result:
    return Result.model_validate(row.outline | row.body)
